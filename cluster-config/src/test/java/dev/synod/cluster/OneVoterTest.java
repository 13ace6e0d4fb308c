package dev.synod.cluster;

import static dev.synod.cluster.Nodes.TIMEOUT;
import static dev.synod.cluster.Nodes.eventually;
import static dev.synod.cluster.Nodes.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.synod.cluster.Counter.Add;
import dev.synod.journal.Inspection;
import dev.synod.journal.StorageException;
import dev.synod.machine.NotAppliedException;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Collections;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.ConfigurationException;
import org.apache.pekko.Done;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.actor.CoordinatedShutdown;
import org.apache.pekko.actor.Props;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.apache.pekko.cluster.Cluster;
import org.apache.pekko.cluster.MemberStatus;
import org.apache.pekko.persistence.AbstractPersistentActor;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** How one node starts, and how it behaves towards its host. */
class OneVoterTest {
  private static final DecisionKey<String> KEY = DecisionKey.create(String.class, "region");

  private Nodes nodes;

  @BeforeEach
  void prepare(@TempDir Path root) {
    nodes = new Nodes(root.resolve("with space"), "", "a");
  }

  @AfterEach
  void stop() {
    nodes.close();
  }

  /** A start that fails gives no system to wait for, so its port cannot be used again. */
  private void startOnAnotherPort(String overrides) {
    int port = Nodes.freePort();
    nodes.start(
        "a",
        "pekko.remote.artery.canonical.port = %d, synod.voters.a = \"127.0.0.1:%d\"\n%s"
            .formatted(port, port, overrides));
  }

  @Test
  void aSystemThatMerelyHasTheJarStartsUntouched() throws Exception {
    try (var system = ActorSystem.create("plain", ConfigFactory.load())) {
      assertThatThrownBy(() -> result(system.actorSelection("/system/synod").resolveOne(TIMEOUT)))
          .hasMessageContaining("Actor not found");
      assertThatThrownBy(() -> Synod.get(system))
          .isInstanceOf(ConfigurationException.class)
          .hasMessageContaining("synod.voters: It is not set");
    }
  }

  @Test
  void noneOfPekkosSettingsIsChanged() throws IOException {
    var resources = getClass().getClassLoader().getResources("reference.conf");
    var synods =
        Collections.list(resources).stream()
            .map(ConfigFactory::parseURL)
            .filter(reference -> reference.root().containsKey("synod"))
            .reduce(Config::withFallback)
            .orElseThrow()
            .resolve();

    assertThat(synods.withoutPath("synod").entrySet())
        .map(Map.Entry::getKey)
        .contains("pekko.library-extensions")
        .allMatch(key -> key.contains("synod") || key.equals("pekko.library-extensions"));
    assertThat(ConfigFactory.load().getStringList("pekko.library-extensions"))
        .anyMatch(name -> name.contains("LoadTypedExtensions"))
        .anyMatch(name -> name.contains("SerializationExtension"));
  }

  @Test
  void aClassicSystemKeepsItsOwnJournal() throws Exception {
    Config config =
        nodes.config("a", "pekko.persistence.journal.plugin = pekko.persistence.journal.inmem");
    try (var system = ActorSystem.create(Nodes.SYSTEM, config)) {
      result(system.actorSelection("/system/synod").resolveOne(TIMEOUT));
      var stored = new CompletableFuture<String>();
      system.actorOf(Props.create(HostEntity.class, () -> new HostEntity(stored))).tell("x", null);

      assertThat(result(stored)).isEqualTo("x");
      assertThat(result(Synod.get(system).decide(KEY, "eu", TIMEOUT))).isEqualTo("eu");
    }
    assertThat(Inspection.of(nodes.directory("a")).histories())
        .map(Inspection.History::persistenceId)
        .isNotEmpty()
        .doesNotContain("host-entity");
  }

  @Test
  void otherPluginsNeedNoDataDirectory() {
    nodes.start(
        "a",
        """
        synod.data-dir = null
        synod.journal-plugin = pekko.persistence.journal.inmem
        synod.snapshot-plugin = pekko.persistence.snapshot-store.local
        pekko.persistence.snapshot-store.local.dir = "%s"
        """
            .formatted(nodes.directory("snapshots")));

    assertThat(result(nodes.synod("a").decide(KEY, "eu", TIMEOUT))).isEqualTo("eu");
    assertThat(nodes.directory("a")).doesNotExist();
  }

  @Test
  void aDirectoryServesOneProcessAndOneId() throws IOException {
    Synod first = nodes.start("a").synod("a");
    result(first.decide(KEY, "eu", TIMEOUT));
    assertThatThrownBy(() -> startOnAnotherPort(""))
        .hasMessageContainingAll("synod.data-dir", "in use by a running process")
        .hasCauseInstanceOf(StorageException.Locked.class);
    nodes.stop("a");
    assertThatThrownBy(
            () -> result(first.decide(DecisionKey.create(String.class, "late"), "us", TIMEOUT)))
        .hasCauseInstanceOf(NotAppliedException.class);

    String renamed = "synod.node-id = z, synod.voters { z = \"127.0.0.1:1\", a = null }";
    assertThatThrownBy(() -> startOnAnotherPort(renamed))
        .hasMessageContainingAll("synod.data-dir", "belongs to node \"a\"", "synod.node-id");

    // The file is stale, but this voter has run before and may move.
    nodes.start("a", "pekko.remote.artery.canonical.port = 0");
    assertThat(result(nodes.synod("a").decision(KEY))).contains("eu");
    nodes.stop("a");

    Path directory = nodes.directory("a");
    assertThat(Files.getPosixFilePermissions(directory))
        .isEqualTo(PosixFilePermissions.fromString("rwx------"));
    assertThat(Files.getPosixFilePermissions(directory.resolve("node-id")))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));
    Files.writeString(directory.resolve("journal/manifest"), "not a manifest, but long enough");
    assertThatThrownBy(() -> startOnAnotherPort(""))
        .hasMessageContainingAll("synod.data-dir", "manifest is damaged");
  }

  @Test
  void aNodeThatCouldNeverWorkDoesNotStart() throws IOException {
    assertThatThrownBy(() -> startOnAnotherPort("pekko.actor.provider = local"))
        .hasMessageContainingAll("pekko.actor.provider", "cluster or remote");
    assertThatThrownBy(() -> startOnAnotherPort("synod.voters.a = \"localhost:1\""))
        .hasMessageContainingAll("synod.voters.a", "listens on 127.0.0.1:", "canonical.hostname");
    assertThatThrownBy(() -> startOnAnotherPort("synod.node-id = null"))
        .hasMessageContainingAll("synod.node-id", "the address of voter a");
    assertThatThrownBy(() -> startOnAnotherPort("synod.voters = null"))
        .hasMessageContaining("synod.voters: It is not set");
    assertThat(nodes.directory("a")).doesNotExist();

    Files.createDirectories(nodes.directory("a").getParent());
    Files.createFile(nodes.directory("a"));
    assertThatThrownBy(() -> startOnAnotherPort(""))
        .hasMessageContainingAll("synod.data-dir", "must be a directory");
  }

  @Test
  void aLoneVoterServesWhileItLeavesTheCluster() {
    var system =
        nodes.start(
            "a",
            "pekko.actor.provider = cluster, pekko.cluster.leader-actions-interval = 50ms, pekko.cluster.periodic-tasks-initial-delay = 50ms");
    Synod synod = nodes.synod("a");
    Cluster cluster = Cluster.get(system);
    cluster.join(cluster.selfAddress());
    eventually().until(() -> cluster.selfMember().status() == MemberStatus.up());
    var decided = new CompletableFuture<String>();
    CoordinatedShutdown.get(system)
        .addTask(
            CoordinatedShutdown.PhaseClusterExitingDone(),
            "decide",
            () ->
                synod
                    .decide(KEY, "eu", TIMEOUT)
                    .thenAccept(decided::complete)
                    .thenApply(done -> Done.done()));

    nodes.stop("a");

    assertThat(decided).isCompletedWithValue("eu");
  }

  @Test
  void theResolverMayAskForItsLeaseWhileTheSystemIsStillStarting() {
    var system =
        nodes.start(
            "a",
            """
            pekko.actor.provider = cluster
            pekko.cluster {
              downing-provider-class = org.apache.pekko.cluster.sbr.SplitBrainResolverProvider
              split-brain-resolver.active-strategy = lease-majority
              split-brain-resolver.lease-majority.lease-implementation = synod.lease
              leader-actions-interval = 50ms
              periodic-tasks-initial-delay = 50ms
            }
            """);
    Cluster cluster = Cluster.get(system);
    cluster.join(cluster.selfAddress());

    eventually().until(() -> cluster.selfMember().status() == MemberStatus.up());
    assertThat(result(nodes.synod("a").decide(KEY, "eu", TIMEOUT))).isEqualTo("eu");
  }

  @Test
  void metricsAndReadinessFollowTheNode() {
    var system = nodes.start("a", "");
    var registry = new SimpleMeterRegistry();
    new SynodMetrics(system).bindTo(registry);
    var readiness = new SynodReadinessCheck(system.classicSystem());

    result(nodes.synod("a").init("late", new Counter()).ask(Add.of(1), TIMEOUT));

    assertThat(result(readiness.get())).isTrue();
    eventually()
        .ignoreExceptions()
        .until(() -> registry.get("synod.group.applied").tag("group", "late").gauge().value() > 0);
    eventually()
        .until(() -> registry.get("synod.group.version").tag("group", "late").gauge().value() == 1);
    assertThat(registry.get("synod.ready").gauge().value()).isEqualTo(1);
    assertThat(registry.get("synod.leader").gauge().value()).isEqualTo(1);
    assertThat(registry.get("synod.storage.error").gauge().value()).isZero();
    assertThat(registry.get("synod.group.lag").tags("group", "late", "voter", "a").gauge().value())
        .isZero();
    nodes.stop("a");
    assertThat(result(readiness.get())).isFalse();
    eventually().until(() -> registry.getMeters().isEmpty());
  }

  private static final class HostEntity extends AbstractPersistentActor {
    private final CompletableFuture<String> stored;

    HostEntity(CompletableFuture<String> stored) {
      this.stored = stored;
    }

    @Override
    public String persistenceId() {
      return "host-entity";
    }

    @Override
    public Receive createReceiveRecover() {
      return emptyBehavior();
    }

    @Override
    public Receive createReceive() {
      return receiveBuilder().match(String.class, text -> persist(text, stored::complete)).build();
    }
  }
}
