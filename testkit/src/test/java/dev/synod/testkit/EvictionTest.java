package dev.synod.testkit;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.ConfigFactory;
import dev.synod.internal.builtin.lease.LeaseTiming;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.runtime.Incarnation;
import dev.synod.testkit.internal.runtime.SimulatedProcess.Crash;
import dev.synod.testkit.internal.runtime.SimulatedRuntime;
import dev.synod.testkit.internal.runtime.Simulation;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Voters a, b and c, and clients x and y, oldest first, on clocks that differ by a tenth. */
class EvictionTest {
  private static final SimulatedRuntime RUNTIME = new SimulatedRuntime(ConfigFactory.empty());
  private static final List<String> ALL = List.of("a", "b", "c", "x", "y");

  private final Simulation simulation = RUNTIME.begin(1, false);
  private final SimulatedCluster cluster = new SimulatedCluster(simulation, RUNTIME.defaults(), 3);
  private final SimulatedPekkoCluster pekko = new SimulatedPekkoCluster(cluster);

  EvictionTest() {
    cluster.addClient("x");
    cluster.addClient("y");
    double fastest = Math.sqrt(LeaseTiming.MAX_CLOCK_RATIO);
    ALL.forEach(
        name ->
            cluster
                .node(name)
                .process
                .setClockRate(List.of("a", "x").contains(name) ? 1 / fastest : fastest));
    cluster.startAll();
    cluster.running().forEach(pekko::join);
    await(() -> pekko.runningShards.size() == ALL.size());
    simulation.runFor(ofSeconds(2));
  }

  @ParameterizedTest
  @ValueSource(strings = {"a", "x"})
  void aMemberThatIsCutOffIsDownedOnceItsLeaseHasExpiredAndNeverRunsAShardAgain(String member) {
    isolate(member);

    assertThat(timeToDown(member)).isBetween(ofSeconds(3), ofMillis(5500));
    heal();
    assertOnlyDowned(member);
  }

  @Test
  void aDeadMemberIsDownedAndNobodyGoesForItsSake() {
    cluster.node("a").process.crash(Crash.KILL);

    assertThat(timeToDown("a")).isLessThan(ofMillis(5500));
    pekko.runningShards.remove("a");
    assertOnlyDowned("a");
  }

  @Test
  void aPauseOfTwoSecondsDownsNobodyAndStopsNoShard() {
    for (String member : ALL) {
      home(member).pause();
      simulation.runFor(ofSeconds(2));
      home(member).resume();
      assertThat(simulation.runUntil(() -> pekko.runningShards.size() < ALL.size(), ofSeconds(2)))
          .isFalse();
    }

    assertThat(pekko.downed).isEmpty();
  }

  @Test
  void aMemberThatWakesAfterItsEvictionHarmsNoOther() {
    home("b").pause();
    timeToDown("b");
    home("b").resume();

    assertOnlyDowned("b");
  }

  @Test
  void withoutAMajorityShardsStopAndNobodyIsDownedThoughSomeReturnLate() {
    ALL.forEach(this::isolate);
    simulation.runFor(ofSeconds(12));
    assertThat(pekko.runningShards).isEmpty();

    heal();
    isolate("c");
    simulation.runFor(ofSeconds(5));
    heal();

    assertOnlyDowned();
  }

  @Test
  void aMemberThatDiedDuringAnOutageIsDownedAfterIt() {
    cluster.node("c").process.crash(Crash.KILL);
    home("b").pause();
    simulation.runFor(ofSeconds(10));
    assertThat(pekko.downed).isEmpty();

    home("b").resume();

    timeToDown("c");
    assertThat(pekko.downed).containsExactly("c");
  }

  @Test
  void ofTwoThatReachOnlyTheVotersTheYoungerGoesOnceItsShardHasStopped() {
    pekko.cut("x", "y");

    assertThat(timeToDown("y")).isLessThan(ofMillis(6500));
    assertOnlyDowned("y");
  }

  /** Two of the pairs include the leader. */
  @ParameterizedTest
  @CsvSource({"a, b", "a, c", "b, c"})
  void ofTwoVotersThatMissEachOtherTheYoungerGoes(String older, String younger) {
    pekko.cut(older, younger);
    cluster.network.cut(older, younger);

    timeToDown(younger);
    assertOnlyDowned(younger);
  }

  @Test
  void oneThatMissesAllOthersGoesThoughItIsTheOldest() {
    ALL.stream().skip(1).forEach(other -> pekko.cut("a", other));

    timeToDown("a");
    assertOnlyDowned("a");
  }

  @Test
  void clientsGoRatherThanAVoterThatTheMajorityNeeds() {
    cluster.node("c").process.crash(Crash.KILL);
    timeToDown("c");
    pekko.runningShards.remove("c");

    pekko.cut("b", "x");
    pekko.cut("b", "y");

    timeToDown("x");
    assertOnlyDowned("c", "x", "y");
  }

  @Test
  void aMemberThatReachesItsPeersButNoVoterIsDowned() {
    cluster.network.partition(List.of("x"));

    timeToDown("x");
    assertOnlyDowned("x");
  }

  @Test
  void aQuarantineEndsOnlyAMemberThatCannotAskTheVotersAndOnlyIfAMemberImposedIt() {
    pekko.quarantine("x", "a");
    simulation.runFor(ofSeconds(1));
    ALL.forEach(this::isolate);
    simulation.runFor(ofSeconds(4));
    pekko.quarantine("x", "a stranger");
    pekko.quarantine("y", "a");
    simulation.runFor(ofSeconds(11));

    assertThat(pekko.downed).containsExactly("y");
  }

  private void isolate(String member) {
    cluster.network.partition(List.of(member));
    ALL.stream().filter(other -> !other.equals(member)).forEach(other -> pekko.cut(member, other));
  }

  private void heal() {
    cluster.network.heal();
    pekko.heal();
  }

  private Duration timeToDown(String member) {
    long start = simulation.now();
    await(() -> pekko.downed.contains(member));
    return Duration.ofNanos(simulation.now() - start);
  }

  /** And all others run their shards. */
  private void assertOnlyDowned(String... members) {
    simulation.runFor(ofSeconds(10));
    assertThat(pekko.downed).containsExactly(members);
    assertThat(pekko.runningShards)
        .containsExactlyElementsOf(
            ALL.stream().filter(name -> !pekko.downed.contains(name)).toList());
  }

  private Incarnation home(String member) {
    return cluster.node(member).running().orElseThrow().home;
  }

  private void await(BooleanSupplier condition) {
    assertThat(simulation.runUntil(condition, ofSeconds(20)))
        .as("in time, with %s downed", pekko.downed)
        .isTrue();
  }
}
