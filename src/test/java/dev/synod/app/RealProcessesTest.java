package dev.synod.app;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.synod.app.local.LocalCluster;
import dev.synod.app.local.LocalNode;
import dev.synod.cluster.DecisionKey;
import dev.synod.cluster.Synod;
import dev.synod.journal.Inspection;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.OutcomeUnknownException;
import dev.synod.status.NodeStatus.Role;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/**
 * Faults on three JVMs under load. The tests share one cluster and one history, which is checked
 * after each, and each leaves three healthy voters.
 */
@Tag("long")
class RealProcessesTest {
  /** Kept after a failure, with the nodes' logs. */
  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  private static Path home;

  private static LocalCluster cluster;
  private static Load load;

  @BeforeAll
  static void startThreeVoters() {
    cluster = new LocalCluster(home, "a", "b", "c");
    load = new Load(cluster);
    // Artery does this a minute after each start, which few nodes here would live to see.
    cluster.configure(
        "pekko.remote.artery.advanced.compression.actor-refs.advertisement-interval = 3s");
    cluster.start(cluster.nodes());
    cluster.awaitMembers();
    cluster.awaitReady();
  }

  @AfterAll
  static void killThem() {
    cluster.close();
  }

  @Test
  void callsStayLinearizableThroughKillsPausesAndRestarts() {
    load.during(
        () -> {
          LocalNode killed = cluster.leader();
          killed.kill();
          load.awaitProgress();
          cluster.start(killed);
          cluster.awaitReady();

          LocalNode paused = cluster.leader();
          paused.pause();
          load.awaitProgress();
          paused.resume();
          load.awaitProgress();

          cluster.nodes().forEach(LocalNode::kill);
          cluster.start(cluster.nodes());
        });
  }

  @Test
  void aWipedVoterDoesNotVoteUntilItIsReadmitted() {
    load.during(
        () -> {
          LocalNode wiped = cluster.nodes().get(0);
          LocalNode paused = cluster.nodes().get(1);
          LocalNode alone = cluster.nodes().get(2);
          restartWiped(wiped);
          awaitRole(wiped, Role.NOT_VOTING);
          Cli status = Cli.run("status", "--config", alone.configFile(), "--timeout", 60);
          assertThat(status.exit()).as("%s", status).isEqualTo(1);
          assertThat(status.out()).contains("not voting", "synod voters replace " + wiped);

          paused.pause();
          var decision =
              alone.call(
                  system ->
                      Synod.get(system)
                          .decide(
                              DecisionKey.create(String.class, "alone"),
                              "x",
                              Duration.ofSeconds(2)));
          assertThatThrownBy(decision::join)
              .cause()
              .isInstanceOfAny(NotAppliedException.class, OutcomeUnknownException.class);
          paused.resume();

          replace(wiped);
        });
  }

  @Test
  void aVoterOnAnOldCopyOfItsDirectoryComesBackAsANewProcess() {
    load.during(
        () -> {
          LocalNode node = cluster.nodes().get(1);
          node.kill();
          Path backup = Directories.copy(node.dataDir(), home.resolve("backup"));
          cluster.start(node);
          cluster.awaitReady();
          // With another voter paused, progress shows that the third has heard from this one.
          LocalNode paused = cluster.nodes().get(0);
          paused.pause();
          load.awaitProgress();
          paused.resume();
          load.awaitProgress();

          node.kill();
          Directories.delete(node.dataDir());
          Directories.copy(backup, node.dataDir());
          cluster.start(node);
          awaitRole(node, Role.VOTER);
          assertThat(node.logFile()).content().contains("give it its vote back");
          cluster.awaitReady();
        });
  }

  @Test
  void aVoterWithADamagedDirectorySaysWhereAndSetsItAside() {
    load.during(
        () -> {
          LocalNode node = cluster.nodes().get(2);
          node.kill();
          String segment = firstSegment(node);
          Directories.flipBit(node.dataDir().resolve(segment), 40);
          String complaint = segment + " is damaged at offset 0";

          Cli inspection = Cli.run("inspect", node.dataDir());
          assertThat(inspection.exit()).isEqualTo(1);
          assertThat(inspection.out()).contains(complaint);
          load.awaitProgress();

          cluster.start(node);
          awaitRole(node, Role.VOTER);
          assertThat(node.logFile()).content().contains(complaint, "damaged files aside");
          cluster.awaitReady();
        });
  }

  @Test
  void everyVoterIsReplacedInTurnFromTheCommandLine() {
    load.during(
        () -> {
          List<LocalNode> founders = cluster.nodes();
          restartWiped(founders.get(0));
          voters(founders.get(1), "replace", founders.get(0).id());
          for (LocalNode old : founders.subList(1, 3)) {
            LocalNode newcomer = cluster.add(old + "2");
            cluster.start(newcomer);
            voters(old, "add", newcomer.id(), newcomer.address());
            voters(old, "remove", old.id());
            cluster.remove(old);
            load.awaitProgress();
          }
        });

    Cli status = Cli.run("status", "--config", cluster.nodes().get(2).configFile());
    assertThat(status.exit()).as("%s", status).isZero();
    assertThat(status.out()).contains("a,b2,c2", "ledger", "Every voter is ready.");
  }

  private static void voters(LocalNode lendsItsFile, String... change) {
    var arguments = new ArrayList<Object>(List.of("voters"));
    arguments.addAll(List.of(change));
    arguments.addAll(List.of("--config", lendsItsFile.configFile()));
    Cli run = Cli.run(arguments.toArray());
    assertThat(run.exit()).as("%s", run).isZero();
  }

  private static void restartWiped(LocalNode node) {
    node.kill();
    Directories.delete(node.dataDir());
    cluster.start(node);
  }

  private static void replace(LocalNode node) {
    String id = node.id();
    node.call(system -> Synod.get(system).replaceVoter(id, Duration.ofSeconds(60))).join();
    awaitRole(node, Role.VOTER);
  }

  private static void awaitRole(LocalNode node, Role role) {
    LocalCluster.await(
        node + " to be " + role,
        () -> node.get(system -> Synod.get(system).status().role()) == role);
  }

  private static String firstSegment(LocalNode node) {
    try {
      return Inspection.of(node.dataDir()).segments().get(0).file();
    } catch (IOException e) {
      throw new AssertionError(e);
    }
  }
}
