package dev.synod.app.lease;

import static dev.synod.app.lease.Tenures.Kind.START;
import static dev.synod.app.lease.Tenures.Kind.STOP;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.app.lease.Tenures.Event;
import dev.synod.app.local.LocalCluster;
import dev.synod.app.local.LocalNode;
import dev.synod.cluster.DecisionKey;
import dev.synod.cluster.Synod;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** The ways in which a Pekko Cluster ends up with two singletons, on separate JVMs. */
@Tag("long")
class SplitBrainTest {
  private static final String RESOLVER =
      """
      pekko.cluster {
        downing-provider-class = "org.apache.pekko.cluster.sbr.SplitBrainResolverProvider"
        split-brain-resolver.active-strategy = lease-majority
        split-brain-resolver.lease-majority.lease-implementation = "synod.lease"
      }

      pekko.cluster.failure-detector {
        implementation-class = dev.synod.app.lease.DormantFailureDetector
        heartbeat-interval = 500ms
      }
      pekko.cluster.split-brain-resolver { stable-after = 4s, down-all-when-unstable = off }
      """;

  private LocalCluster cluster;
  private Tenures tenures;
  private LocalNode a;
  private LocalNode b;
  private LocalNode c;

  @BeforeEach
  void prepareThreeVoters(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path home) {
    cluster = new LocalCluster(home, "a", "b", "c");
    tenures = new Tenures(home.resolve("tenures"));
    Application.install(cluster, tenures);
    a = cluster.node("a");
    b = cluster.node("b");
    c = cluster.node("c");
  }

  @AfterEach
  void killThem() {
    cluster.close();
    tenures.events().forEach(System.out::println);
  }

  @Test
  void theSmallerSideSurvivesWithTwoVotersAndADownedVoterComesBack() {
    List<LocalNode> larger = List.of(a, cluster.addClient("d"), cluster.addClient("e"));
    List<LocalNode> smaller = List.of(b, c);
    cluster.configure(RESOLVER + Members.TEST_MODE);
    cluster.start(cluster.nodes());
    cluster.awaitMembers();
    cluster.awaitReady();
    tenures.await(START, event -> event.node().equals("a"));
    List<CompletableFuture<Boolean>> downed = larger.stream().map(Members::downed).toList();

    Members.cut(smaller, larger);
    DormantFailureDetector.setAwake(cluster.nodes(), true);

    assertThat(downed).allMatch(CompletableFuture::join);
    cluster.awaitMembers(smaller);
    DormantFailureDetector.setAwake(smaller, false);
    tenures.await(START, event -> List.of("b", "c").contains(event.node()));
    tenures.assertOneAtATime();

    larger.forEach(LocalNode::kill);
    Members.heal(smaller, larger);
    cluster.start(a);
    cluster.awaitMembers();
    b.kill();
    assertThat(decideAt(a)).as("with the vote of the node that was downed").isEqualTo("back");
  }

  @Test
  void twoClustersRunOneSingletonAndAPausedOneIsFencedOff() throws SQLException {
    cluster.configure("pekko.cluster.seed-nodes = []");
    cluster.start(cluster.nodes());
    cluster.awaitReady();
    Members.join(a, a);
    Members.join(b, a);
    Members.join(c, c);
    cluster.awaitMembers(List.of(a, b));
    cluster.awaitMembers(List.of(c));

    tenures.await(START, event -> true);
    // The other cluster's oldest node asks for the lease several times in this while.
    Awaitility.await().during(Duration.ofSeconds(2)).untilAsserted(tenures::assertOneAtATime);

    Event old = tenures.await(START, event -> true);
    LocalNode paused = cluster.node(old.node());
    paused.pause();
    Event successor = tenures.await(START, event -> !event.node().equals(old.node()));
    var firstCall =
        paused.call(
            system ->
                CompletableFuture.completedFuture(
                    Synod.get(system).fencingToken(Application.SINGLETON_LEASE).isPresent()));
    paused.resume();

    assertThat(firstCall.join()).isFalse();
    tenures.await(STOP, event -> event.token() == old.token());
    assertTheStoreRefuses(old.token(), successor.token());
  }

  private static void assertTheStoreRefuses(long stale, long current) throws SQLException {
    try (var database = DriverManager.getConnection("jdbc:h2:mem:");
        var setUp = database.createStatement()) {
      setUp.execute("CREATE TABLE jobs (name VARCHAR PRIMARY KEY, progress VARCHAR, token BIGINT)");
      setUp.execute("INSERT INTO jobs VALUES ('billing', '', 0)");
      var store = new FencedStore(database);

      assertThat(store.write("billing", "before the pause", stale)).isTrue();
      assertThat(store.write("billing", "by the successor", current)).isTrue();
      assertThat(store.write("billing", "after the pause", stale)).isFalse();
    }
  }

  private static String decideAt(LocalNode node) {
    return node.call(
            system ->
                Synod.get(system)
                    .decide(DecisionKey.create(String.class, "a"), "back", Duration.ofSeconds(60)))
        .join();
  }
}
