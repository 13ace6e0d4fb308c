package dev.synod.testkit;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.ConfigFactory;
import dev.synod.internal.builtin.singleton.SingletonSettings;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.Lane;
import dev.synod.testkit.internal.runtime.SimulatedProcess.Crash;
import dev.synod.testkit.internal.runtime.SimulatedRuntime;
import dev.synod.testkit.internal.runtime.Simulation;
import dev.synod.testkit.internal.workloads.SimulatedSingleton;
import dev.synod.testkit.internal.workloads.SimulatedSingleton.Instance;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Three voters and a client, with default timeouts. {@link SimulatedSingleton} checks throughout.
 */
class SingletonTest {
  private static final SimulatedRuntime RUNTIME = new SimulatedRuntime(ConfigFactory.empty());
  private static final long BUFFER_BYTES = 64 * 1024;

  private enum Home {
    LEADER,
    FOLLOWER,
    CLIENT
  }

  private final Simulation simulation = RUNTIME.begin(1, false);
  private final SimulatedCluster cluster = new SimulatedCluster(simulation, RUNTIME.defaults(), 3);
  private final SimulatedNode client = cluster.addClient("client");
  private final SimulatedSingleton singleton =
      new SimulatedSingleton(
          cluster,
          SingletonSettings.of(
              SingletonSettings.timeoutToOutlastElections(cluster.tuning.suspectAfter()),
              BUFFER_BYTES));

  @BeforeEach
  void form() {
    cluster.startAll();
    await(() -> cluster.nodes().stream().allMatch(node -> node.status().orElseThrow().ready()));
  }

  @ParameterizedTest
  @EnumSource
  void afterAKillItIsBackWithinThreeSecondsAndNoRefusedConnectionHastensThat(Home home) {
    Instance first = runOn(home);

    first.at.home.process().crash(Crash.KILL);
    cluster.running().forEach(at -> at.node.suspect(first.at.name()));

    assertThat(timeToSuccessorOf(first)).isBetween(ofMillis(2250), ofMillis(2800));
  }

  @ParameterizedTest
  @EnumSource
  void afterAPartitionItIsBackWithinFourSecondsAndStaysThere(Home home) {
    Instance first = runOn(home);

    cluster.network.partition(List.of(first.at.name()));

    assertThat(timeToSuccessorOf(first)).isLessThan(ofMillis(3800));
    cluster.network.heal();
    simulation.runFor(ofSeconds(3));
    awaitTaken(singleton.send(first.at));
    assertThat(singleton.instances).hasSize(2);
  }

  @ParameterizedTest
  @EnumSource
  void onACleanShutdownItMovesAtOnceAndLosesNoMessage(Home home) {
    Instance first = runOn(home);
    SimulatedNode.Running sender = home == Home.CLIENT ? at(Home.FOLLOWER) : at(Home.CLIENT);
    long leftAt = simulation.now() + ofMillis(20).toNanos();
    simulation.after(
        ofMillis(20),
        () -> singleton.leave(first.at).thenRun(() -> first.at.home.process().crash(Crash.KILL)));

    for (int message = 0; message < 100; message++) {
      singleton.send(sender);
      simulation.runFor(ofMillis(5));
    }

    await(() -> singleton.taken.size() == 100);
    assertThat(first.at.home.isAlive()).isFalse();
    assertThat(Duration.ofNanos(singleton.running().orElseThrow().startedAt - leftAt))
        .isLessThan(ofMillis(150));
  }

  /**
   * Each leader that wakes was suspected falsely, which lengthens the wait for the next election.
   */
  @ParameterizedTest
  @EnumSource(names = {"FOLLOWER", "CLIENT"})
  void electionAfterElectionCostsAHealthyHolderNothing(Home home) {
    Instance holder = runOn(home);

    for (int election = 0; election < 12; election++) {
      SimulatedNode.Running leader = at(Home.LEADER);
      if (leader.equals(holder.at)) {
        leader.node.resign();
      } else {
        leader.home.pause();
        simulation.runFor(ofMillis(2200));
        leader.home.resume();
      }
      simulation.runFor(ofMillis(1037));
    }

    assertThat(singleton.instances).containsExactly(holder);
    assertThat(holder.isAlive()).isTrue();
  }

  @Test
  void oneThatIsNeverToldOfTheLossStopsActingAllTheSame() {
    Instance first = runOn(Home.CLIENT);

    first.at.home.pause(Lane.DETECTOR);
    cluster.network.partition(List.of(first.at.name()));
    timeToSuccessorOf(first);

    assertThat(first.isAlive()).isFalse();
  }

  @Test
  void aVoterThatIsCutOffFromTheLeaderStillFindsIt() {
    SimulatedNode.Running voter = at(Home.FOLLOWER);
    cluster.network.cut(voter.name(), at(Home.LEADER).name());
    simulation.runFor(ofSeconds(3));

    singleton.stand(at(Home.CLIENT), Duration.ZERO);

    awaitTaken(singleton.send(voter));
  }

  @Test
  void aVoterThatIsCutOffFromTheLeaderCostsAtMostOneMove() {
    Instance first = runOn(Home.FOLLOWER);

    cluster.network.cut(first.at.name(), at(Home.LEADER).name());
    simulation.runFor(ofSeconds(20));

    assertThat(singleton.instances).hasSizeLessThanOrEqualTo(2);
    awaitTaken(singleton.send(first.at));
  }

  @Test
  void aClientThatReachesOnlyFollowersKeepsIt() {
    Instance holder = runOn(Home.CLIENT);

    cluster.network.cut(holder.at.name(), at(Home.LEADER).name());
    simulation.runFor(ofSeconds(12));

    assertThat(singleton.instances).containsExactly(holder);
    assertThat(holder.isAlive()).isTrue();
  }

  @Test
  void withoutAMajorityItStopsAndTheLatestMessagesWaitForItsReturn() {
    Instance first = runOn(Home.CLIENT);
    cluster.founders().forEach(voter -> cluster.network.partition(List.of(voter.name())));
    simulation.runFor(ofSeconds(5));
    assertThat(singleton.running()).isEmpty();

    List<Long> sent = Stream.generate(() -> singleton.send(first.at)).limit(1000).toList();
    simulation.runFor(ofSeconds(1));
    cluster.network.heal();

    awaitTaken(1000);
    assertThat(singleton.taken).hasSizeBetween(100, 128);
    assertThat(sent).endsWith(singleton.taken.toArray(Long[]::new));
  }

  @Test
  void messagesWaitOnceTheHolderHasBeenSilentForASecond() {
    Instance first = runOn(Home.FOLLOWER);
    first.at.home.process().crash(Crash.KILL);
    simulation.runFor(ofMillis(1200));

    awaitTaken(singleton.send(at(Home.CLIENT)));
  }

  @Test
  void aNodeThatDoesNotStandOnlyPassesMessagesOn() {
    long early = singleton.send(at(Home.LEADER));
    simulation.runFor(ofSeconds(3));
    assertThat(singleton.instances).isEmpty();

    singleton.stand(at(Home.CLIENT), Duration.ZERO);

    awaitTaken(early);
  }

  @Test
  void oneThatStopsByItselfStartsAgainElsewhereOrAfterARest() {
    singleton.stand(at(Home.CLIENT), Duration.ZERO);
    await(() -> singleton.running().isPresent());
    singleton.quit(at(Home.CLIENT));
    assertThat(timeToSuccessorOf(singleton.running().orElseThrow()))
        .isBetween(ofSeconds(1), ofMillis(1200));

    singleton.stand(at(Home.FOLLOWER), Duration.ZERO);
    singleton.quit(at(Home.CLIENT));

    assertThat(timeToSuccessorOf(singleton.running().orElseThrow())).isLessThan(ofMillis(150));
  }

  @Test
  void oneThatIgnoresItsStopMessageIsStoppedBeforeItsSuccessorStarts() {
    singleton.stand(at(Home.CLIENT), Duration.ofHours(1));
    await(() -> singleton.running().isPresent());
    singleton.stand(at(Home.FOLLOWER), Duration.ZERO);

    singleton.leave(at(Home.CLIENT));

    assertThat(timeToSuccessorOf(singleton.running().orElseThrow()))
        .isBetween(ofSeconds(2), ofMillis(2200));
  }

  /** Starts it there, and then has all other nodes stand by. */
  private Instance runOn(Home home) {
    singleton.stand(at(home), Duration.ZERO);
    await(() -> singleton.running().isPresent());
    cluster.running().forEach(at -> singleton.stand(at, Duration.ZERO));
    simulation.runFor(ofSeconds(1));
    return singleton.running().orElseThrow();
  }

  private SimulatedNode.Running at(Home home) {
    if (home == Home.CLIENT) {
      return client.running().orElseThrow();
    }
    return cluster.founders().stream()
        .flatMap(voter -> voter.running().stream())
        .filter(
            at -> at.node.status().leader().equals(Optional.of(at.name())) == (home == Home.LEADER))
        .findFirst()
        .orElseThrow();
  }

  private Duration timeToSuccessorOf(Instance instance) {
    long start = simulation.now();
    await(() -> singleton.running().filter(next -> next.token > instance.token).isPresent());
    return Duration.ofNanos(simulation.now() - start);
  }

  private void awaitTaken(long message) {
    await(() -> singleton.taken.contains(message));
  }

  private void await(BooleanSupplier condition) {
    assertThat(simulation.runUntil(condition, ofSeconds(20))).isTrue();
  }
}
