package dev.synod.testkit;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.typesafe.config.ConfigFactory;
import dev.synod.internal.Tuning;
import dev.synod.internal.log.OrderedLog;
import dev.synod.internal.replication.CatchUp;
import dev.synod.internal.snapshot.SnapshotTransfer;
import dev.synod.paxos.LoggedEpochConsensus;
import dev.synod.paxos.Message;
import dev.synod.status.GroupStatus;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.Incarnation;
import dev.synod.testkit.internal.runtime.NetworkFaults;
import dev.synod.testkit.internal.runtime.SimulatedNetwork.Verdict;
import dev.synod.testkit.internal.runtime.SimulatedProcess.Crash;
import dev.synod.testkit.internal.runtime.SimulatedRuntime;
import dev.synod.testkit.internal.runtime.Simulation;
import dev.synod.testkit.internal.workloads.Ballast;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Voter c returns behind a slow link, while writes go on. All sizes and rates are a fiftieth of the
 * real ones, unless {@code -Dscale} says otherwise: 200 MB of state and 5 MB/s, on default limits.
 */
class SlowLinkTest {
  private static final int SCALE = Integer.getInteger("scale", 50);
  private static final int STATE = 200_000_000 / SCALE;
  private static final int RATE = 5_000_000 / SCALE;
  private static final String GROUP = "ballast";
  private static final SimulatedRuntime RUNTIME = new SimulatedRuntime(ConfigFactory.empty());

  private static final Tuning TUNING =
      Tuning.from(
          ConfigFactory.parseMap(
                  Map.of(
                      "max-command-size", (192 << 10) / SCALE,
                      "max-batch-size", (240 << 10) / SCALE,
                      "window-size", (8 << 20) / SCALE,
                      "snapshot-after", (16 << 20) / SCALE,
                      "call-memory", (512 << 20) / SCALE))
              .atKey("synod")
              .withFallback(ConfigFactory.defaultReference()));

  private final Simulation simulation = RUNTIME.begin(1, false);
  private final SimulatedCluster cluster = new SimulatedCluster(simulation, TUNING, 3);
  private final Set<Long> snapshotsFetched = new HashSet<>();
  private final Set<Long> snapshotsAtA = new HashSet<>();
  private long written;
  private long acknowledged;

  @Test
  void itTakesLittleMoreThanSizeOverRate() {
    assertCatchesUp(20, 150_000, 1);
  }

  @Tag("long")
  @ParameterizedTest
  @CsvSource({"0, 100000, 1", "60, 50000, 1", "60, 150000, 40"})
  void alsoWithOtherLoadsAndAtADistance(int percentOfTheLink, int commandBytes, int latencyMillis) {
    assertCatchesUp(percentOfTheLink, commandBytes, latencyMillis);
  }

  private void assertCatchesUp(int percentOfTheLink, int commandBytes, int latencyMillis) {
    leaveCBehind();
    cluster.network.setFaults(
        new NetworkFaults(ofMillis(latencyMillis), 0, 0, 0, 0, ofSeconds(1), 0));
    int command = commandBytes / SCALE;
    int writeRate = RATE * percentOfTheLink / 100;
    if (writeRate > 0) {
      keepWriting("a", command, Duration.ofNanos(1_000_000_000L * command / writeRate));
    }

    double seconds = catchUp();

    // What is written meanwhile has to cross the link too.
    double least = (double) STATE / (RATE - writeRate);
    System.out.printf(
        "%d%% of the link is written: %.1f s, of at least %.1f s%n",
        percentOfTheLink, seconds, least);
    assertThat(seconds).isBetween(0.95 * least, 1.3 * least);
    assertThat(snapshotsFetched).hasSize(1);
    assertThat(snapshotsAtA.size())
        .as("cuts meanwhile")
        .isGreaterThanOrEqualTo(percentOfTheLink / 20);
    assertThat(acknowledged).isCloseTo(written, within(5L));
  }

  @Tag("long")
  @Test
  void aVoterThatIsFarBehindStillMakesUpAMajority() {
    leaveCBehind();
    keepWriting("a", 50_000 / SCALE, ofMillis(100));
    cluster.network.slowDown("c", RATE, ofSeconds(30));
    cluster.node("c").start();
    simulation.runFor(ofSeconds(3));
    cluster.node("b").process.crash(Crash.KILL);
    long before = acknowledged;

    simulation.runFor(ofSeconds(10));

    assertThat(group("c").applied()).isLessThan(10);
    assertThat(acknowledged - before).isGreaterThan(90);
    assertThat(catchUp()).isLessThan(60);
  }

  /**
   * A state of no size, and a log that is cut every 170 ms. Pages may be overtaken, as on a link.
   */
  @ParameterizedTest
  @ValueSource(ints = {200, 1500})
  void onAFastLinkAFollowerThatPausedIsSoonBackInTheStream(int pauseMillis) {
    start();
    cluster.network.intercept(
        packet -> isBulk(packet.message().message()) ? Verdict.HOLD : Verdict.PASS);
    releaseBulk();
    keepWriting("a", 130_000 / SCALE, Duration.ofNanos(1_300_000));
    simulation.runFor(ofMillis(100));
    String follower = group("a").leader().orElseThrow().equals("c") ? "b" : "c";
    Incarnation paused = cluster.node(follower).running().orElseThrow().home;
    paused.pause();
    simulation.runFor(ofMillis(pauseMillis));
    paused.resume();

    simulation.runFor(ofMillis(500));

    for (int look = 0; look < 5; look++) {
      simulation.runFor(ofMillis(50));
      assertThat(group("a").applied() - group(follower).applied()).isLessThan(30);
    }
  }

  private static boolean isBulk(Message message) {
    return message instanceof SnapshotTransfer.Chunk
        || (message instanceof LoggedEpochConsensus.Learn page
            && page.after() + page.values().size() != page.decided());
  }

  private void releaseBulk() {
    cluster.network.release(packet -> true);
    simulation.after(ofMillis(3), this::releaseBulk);
  }

  private void start() {
    cluster.encodeMessages();
    cluster.nodes().forEach(node -> node.process.disk().setSegmentSize((32 << 20) / SCALE));
    cluster.onStart(running -> running.run(() -> running.node.init(GROUP, new Ballast())));
    cluster.startAll();
    ask("a", "hello");
    simulation.runFor(ofSeconds(2));
  }

  private void leaveCBehind() {
    start();
    cluster.node("c").process.crash(Crash.KILL);
    cluster.onEventOf(GROUP, this::see);
    ask("a", "+" + STATE);
    simulation.runFor(ofSeconds(3));
    for (snapshotsAtA.clear(); snapshotsAtA.isEmpty(); ) {
      ask("a", "-".repeat(150_000 / SCALE));
    }
    simulation.runFor(ofSeconds(3));
    snapshotsAtA.clear();
  }

  private void see(String node, Object event) {
    if (event instanceof OrderedLog.Stored stored && node.equals("a")) {
      snapshotsAtA.add(stored.snapshot().slot());
    } else if (event instanceof CatchUp.Fetching fetching && node.equals("c")) {
      snapshotsFetched.add(fetching.slot());
    }
  }

  /** The seconds until c has applied what a had a moment ago. It is not ready much sooner. */
  private double catchUp() {
    cluster.network.slowDown("c", RATE, ofSeconds(30));
    cluster.node("c").start();
    long start = simulation.now();
    long lastUnready = start;
    long goal;
    do {
      goal = group("a").applied();
      simulation.runFor(ofMillis(250));
      lastUnready =
          cluster.node("c").status().orElseThrow().ready() ? lastUnready : simulation.now();
      assertThat(simulation.now() - start).isLessThan(ofSeconds(400).toNanos());
    } while (group("c").applied() < goal);
    // It is ready once level with its peers' reports, which are up to a second old.
    assertThat(simulation.now() - lastUnready)
        .as("ready too soon")
        .isLessThan(ofSeconds(3).toNanos());
    return (simulation.now() - start) / 1e9;
  }

  private void keepWriting(String at, int bytes, Duration interval) {
    written++;
    var unused = send(at, "-".repeat(bytes)).thenRun(() -> acknowledged++);
    simulation.after(interval, () -> keepWriting(at, bytes, interval));
  }

  private void ask(String at, String command) {
    var reply = send(at, command);
    assertThat(simulation.runUntil(reply::isDone, Story.PATIENCE)).isTrue();
    assertThat(reply).isCompleted();
  }

  private CompletableFuture<Integer> send(String at, String command) {
    SimulatedNode.Running running = cluster.node(at).running().orElseThrow();
    return CompletableFuture.supplyAsync(
            () -> running.node.init(GROUP, new Ballast()).ask(command, Story.PATIENCE),
            running::run)
        .thenCompose(reply -> reply);
  }

  private GroupStatus group(String at) {
    return cluster.node(at).status().orElseThrow().groups().stream()
        .filter(group -> group.name().equals(GROUP))
        .findFirst()
        .orElseThrow();
  }
}
