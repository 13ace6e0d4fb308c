package dev.synod.testkit;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.typesafe.config.ConfigFactory;
import dev.synod.internal.builtin.lease.LeaseOwner;
import dev.synod.internal.builtin.lease.LeaseTiming;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.protocol.Submit;
import dev.synod.status.NodeStatus;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.Incarnation;
import dev.synod.testkit.internal.runtime.SimulatedProcess.Crash;
import dev.synod.testkit.internal.runtime.SimulatedRuntime;
import dev.synod.testkit.internal.runtime.Simulation;
import dev.synod.testkit.internal.workloads.LeaseProperties;
import dev.synod.testkit.internal.workloads.LeaseProperties.Contender;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.apache.pekko.Done;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Three voters and a client, with default timeouts. {@link LeaseProperties} watches throughout. */
class LeaseTest {
  private static final LeaseTiming DEFAULTS =
      new LeaseTiming(ofSeconds(9), ofSeconds(1), ofSeconds(5));
  private static final SimulatedRuntime RUNTIME = new SimulatedRuntime(ConfigFactory.empty());

  private final Simulation simulation = RUNTIME.begin(1, false);
  private final SimulatedCluster cluster = new SimulatedCluster(simulation, RUNTIME.defaults(), 3);
  private final SimulatedNode client = cluster.addClient("client");
  private final LeaseProperties properties = new LeaseProperties(cluster);
  private SimulatedNode leader;
  private SimulatedNode follower;

  @BeforeEach
  void form() {
    cluster.startAll();
    await(() -> cluster.nodes().stream().allMatch(node -> node.status().orElseThrow().ready()));
    leader = cluster.node(client.status().flatMap(NodeStatus::leader).orElseThrow());
    follower = cluster.founders().stream().filter(v -> !v.equals(leader)).findFirst().orElseThrow();
  }

  @Test
  void aDeadHoldersLeaseIsFreeWithinTenSecondsAndNoSoonerForItsNextRun() {
    long first = holder(client, "x").token().orElseThrow();
    client.process.crash(Crash.KILL);
    client.start();

    Contender reborn = contender(client, "x");
    assertThat(timeToAcquire(reborn)).isBetween(ofSeconds(9), ofSeconds(10));
    assertThat(reborn.token().orElseThrow()).isGreaterThan(first);
  }

  @Test
  void aNodeThatHasMovedHoldsALeaseLikeAnyOther() {
    client.moveTo("elsewhere");
    client.start();
    List<Contender> holders = List.of(holder(client, "x"));

    simulation.runFor(ofSeconds(10));

    assertUndisturbed(holders);
  }

  @Test
  void holdersKeepTheirLeasesThroughAnElectionAndAnAcquireWaitsForIt() {
    List<Contender> holders = List.of(holder(client, "x"), holder(follower, "y"));
    simulation.runFor(ofMillis(950));

    leader.process.crash(Crash.POWER_CUT);
    assertThat(result(contender(client, "z").acquire())).isTrue();
    simulation.runFor(ofSeconds(10));

    assertUndisturbed(holders);
  }

  @Test
  void holdersKeepTheirLeasesThroughFiveSecondsWithoutALeader() {
    List<Contender> holders = List.of(holder(client, "x"), holder(leader, "y"));
    simulation.runFor(ofMillis(950));

    cluster.founders().forEach(voter -> cluster.network.partition(List.of(voter.name())));
    simulation.runFor(ofMillis(4500));
    cluster.network.heal();
    simulation.runFor(ofSeconds(10));

    assertUndisturbed(holders);
  }

  @Test
  void aDeadHoldersLeaseIsFreeOnTimeHoweverOftenTheLeaderChanges() {
    holder(client, "x");
    client.process.crash(Crash.KILL);
    long death = simulation.now();

    for (int election = 0; election < 2; election++) {
      simulation.runFor(ofMillis(1500));
      Incarnation paused =
          home(cluster.node(follower.status().flatMap(NodeStatus::leader).orElseThrow()));
      paused.pause();
      simulation.runFor(ofSeconds(2));
      paused.resume();
    }
    timeToAcquire(contender(follower, "x"));

    assertThat(Duration.ofNanos(simulation.now() - death)).isBetween(ofSeconds(9), ofMillis(9500));
  }

  @Test
  void aNodeThatLeavesKeepsALeaseFromOthersUntilItsHolderHasStopped() {
    SimulatedNode.Running at = client.running().orElseThrow();
    var brief = LeaseTiming.of(ofSeconds(1), ofSeconds(5));
    var stopped = new CompletableFuture<Done>();
    assertThat(result(at.node.leases().owner("x", brief).acquireWith(reason -> stopped))).isTrue();
    Contender rival = contender(follower, "x");

    at.node.leases().releaseAll(ofSeconds(10));
    simulation.runFor(ofSeconds(3));
    assertThat(result(rival.acquire())).isFalse();
    at.run(() -> stopped.complete(Done.done()));

    assertThat(timeToAcquire(rival)).isLessThan(ofMillis(300));
  }

  @Test
  void anyNodeListsAllLeasesHoweverManyPagesTheyFill() {
    List<String> names = IntStream.range(100, 130).mapToObj(n -> n + "é".repeat(5000)).toList();
    List<Long> tokens =
        names.stream().map(name -> holder(follower, name).token().orElseThrow()).toList();

    var listed = result(client.running().orElseThrow().node.leases().list(ofSeconds(5)));

    assertThat(listed).map(lease -> lease.name()).isEqualTo(names);
    assertThat(listed).map(lease -> lease.token()).isEqualTo(tokens);
    assertThat(listed)
        .allMatch(lease -> lease.holder().orElseThrow().node().equals(follower.name()));
  }

  @Test
  void aDeposedLeaderThatWakesExpiresNothing() {
    Contender holder = holder(client, "x");
    simulation.runFor(ofMillis(500));

    home(leader).pause();
    simulation.runFor(ofSeconds(10));
    home(leader).resume();
    simulation.runFor(ofSeconds(2));

    assertUndisturbed(List.of(holder));
    assertThat(result(contender(leader, "x").acquire())).isFalse();
  }

  @Test
  void aRestartOfAllVotersRestartsTheTimeoutAndKeepsTheTokens() {
    long first = holder(client, "x").token().orElseThrow();
    cluster.network.partition(List.of(client.name()));
    simulation.runFor(ofSeconds(3));

    cluster.founders().forEach(voter -> voter.process.crash(Crash.POWER_CUT));
    cluster.startAll();

    Contender next = contender(follower, "x");
    assertThat(timeToAcquire(next)).isGreaterThan(ofSeconds(9));
    assertThat(next.token().orElseThrow()).isGreaterThan(first);
  }

  @Test
  void aPausedHolderKnowsBeforeItTakesAStepAndIsToldOnce() {
    Contender paused = holder(client, "x");
    home(client).pause();
    timeToAcquire(contender(follower, "x"));

    assertThat(paused.token()).isEmpty();
    assertThat(paused.at.node.leases().fencingToken("x")).isEmpty();
    assertThat(paused.losses()).isZero();
    home(client).resume();
    simulation.runFor(ofSeconds(3));
    assertThat(paused.losses()).isOne();
  }

  @Test
  void aLostLeaseIsNotReleasedButExpiresThoughItsNodeHoldsAnother() {
    Contender lost = holder(client, "x");
    cluster.network.partition(List.of(client.name()));
    await(() -> lost.losses() == 1);
    simulation.runFor(ofMillis(500));
    cluster.network.heal();

    assertThat(result(lost.release())).isTrue();
    Contender other = holder(client, "y");
    assertThat(timeToAcquire(contender(follower, "x"))).isBetween(ofMillis(500), ofSeconds(10));
    assertUndisturbed(List.of(other));
  }

  @Test
  void anOwnerGetsItsLostLeaseBackAtOnceWithANewToken() {
    Contender holder = holder(client, "x");
    long first = holder.token().orElseThrow();
    home(client).pause();
    simulation.runFor(ofMillis(7500));
    home(client).resume();

    assertThat(result(holder.acquire())).isTrue();
    assertThat(holder.losses()).isOne();
    assertThat(holder.token().orElseThrow()).isGreaterThan(first);
  }

  @Test
  void anAcquireThatTimedOutIsNotKeptAliveByOtherRenewals() {
    Contender other = holder(client, "y");
    var hasty = new LeaseTiming(DEFAULTS.timeout(), DEFAULTS.interval(), ofMillis(500));
    Contender timedOut = properties.contender(client.running().orElseThrow(), "x", hasty);
    Contender rival = contender(follower, "x");
    cluster.founders().forEach(voter -> cluster.network.cutOneWay(voter.name(), client.name()));

    CompletionStage<Boolean> unanswered = timedOut.acquire();
    simulation.runFor(ofMillis(100));
    assertThat(result(rival.acquire())).as("the unanswered acquire took the lease").isFalse();
    assertThatThrownBy(() -> result(unanswered)).hasCauseInstanceOf(TimeoutException.class);
    cluster.network.heal();

    assertThat(timeToAcquire(rival)).isLessThan(ofSeconds(3));
    assertUndisturbed(List.of(other));
  }

  @Test
  void aReleaseFollowsAPendingAcquire() {
    Contender undecided = contender(client, "x");
    CompletionStage<Boolean> acquired = undecided.acquire();

    assertThat(result(undecided.release())).isTrue();
    assertThat(result(acquired)).isTrue();
    assertThat(result(contender(follower, "x").acquire())).isTrue();
  }

  @Test
  void aHolderWhoseClockStandsStillIsToldByItsNextRenewal() {
    client.process.crash(Crash.KILL);
    client.process.setClockRate(0.05);
    client.start();
    var timing = new LeaseTiming(ofSeconds(1), ofMillis(100), ofSeconds(5));
    var lost = new CompletableFuture<String>();
    SimulatedNode.Running at = client.running().orElseThrow();
    LeaseOwner owner = at.node.leases().owner("x", timing);

    at.run(() -> owner.acquire(lost::complete));

    assertThat(result(lost)).contains("clock stopped or ran slow");
    assertThat(owner.token()).isEmpty();
  }

  @Test
  void aThousandLeasesCostTheTrafficOfOneAndNoneCostNothing() {
    var submitted = new ArrayList<Integer>();
    cluster.onSend(
        (sender, envelope) -> {
          if (envelope.group().equals(Roster.LEASES_GROUP)
              && envelope.message() instanceof Submit) {
            submitted.add(cluster.codec.encode(envelope).bytes().size());
          }
        });
    Contender first = holder(client, "x");
    int forOne = bytesInThreeSeconds(submitted);

    SimulatedNode.Running at = client.running().orElseThrow();
    List<LeaseOwner> shards =
        IntStream.range(1, 1000).mapToObj(n -> at.node.leases().owner("s" + n, DEFAULTS)).toList();
    at.run(() -> shards.forEach(shard -> shard.acquire(null)));
    await(() -> shards.get(shards.size() - 1).token().isPresent());
    assertThat(bytesInThreeSeconds(submitted)).isPositive().isLessThan(forOne * 5 / 4);
    assertThat(shards).allMatch(shard -> shard.token().isPresent());

    at.run(() -> shards.forEach(LeaseOwner::release));
    result(first.release());
    assertThat(bytesInThreeSeconds(submitted)).isZero();
  }

  private int bytesInThreeSeconds(List<Integer> submitted) {
    submitted.clear();
    simulation.runFor(ofSeconds(3));
    return submitted.stream().mapToInt(size -> size).sum();
  }

  private Contender contender(SimulatedNode node, String name) {
    return properties.contender(node.running().orElseThrow(), name, DEFAULTS);
  }

  private Contender holder(SimulatedNode node, String name) {
    Contender contender = contender(node, name);
    assertThat(result(contender.acquire())).isTrue();
    return contender;
  }

  private Duration timeToAcquire(Contender contender) {
    long start = simulation.now();
    while (!result(contender.acquire())) {
      assertThat(Duration.ofNanos(simulation.now() - start)).isLessThan(ofSeconds(30));
      simulation.runFor(ofMillis(200));
    }
    return Duration.ofNanos(simulation.now() - start);
  }

  private static void assertUndisturbed(List<Contender> holders) {
    assertThat(holders).allMatch(holder -> holder.token().isPresent() && holder.losses() == 0);
  }

  private static Incarnation home(SimulatedNode node) {
    return node.running().orElseThrow().home;
  }

  private <T> T result(CompletionStage<T> call) {
    await(call.toCompletableFuture()::isDone);
    return call.toCompletableFuture().join();
  }

  private void await(BooleanSupplier condition) {
    assertThat(simulation.runUntil(condition, ofSeconds(60))).isTrue();
  }
}
