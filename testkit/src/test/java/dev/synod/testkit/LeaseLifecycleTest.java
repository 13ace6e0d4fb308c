package dev.synod.testkit;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.typesafe.config.ConfigFactory;
import dev.synod.internal.builtin.lease.LeaseOwner;
import dev.synod.internal.builtin.lease.LeaseTiming;
import dev.synod.internal.builtin.lease.Leases;
import dev.synod.machine.NotAppliedException;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.SimulatedProcess.Crash;
import dev.synod.testkit.internal.runtime.SimulatedRuntime;
import dev.synod.testkit.internal.runtime.Simulation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Leases on a node that has not started yet, is stopping, or has stopped. */
class LeaseLifecycleTest {
  private static final LeaseTiming DEFAULTS =
      new LeaseTiming(ofSeconds(9), ofSeconds(1), ofSeconds(5));
  private static final SimulatedRuntime RUNTIME = new SimulatedRuntime(ConfigFactory.empty());

  private enum Stop {
    NODE_CLOSED,
    /** As when an actor system ends without its shutdown phases. */
    ACTORS_STOPPED
  }

  private final Simulation simulation = RUNTIME.begin(1, false);
  private final SimulatedCluster cluster = new SimulatedCluster(simulation, RUNTIME.defaults(), 1);

  @BeforeEach
  void form() {
    cluster.startAll();
    await(() -> cluster.node("a").status().orElseThrow().ready());
  }

  @Test
  void callsMadeBeforeTheNodesActorsRunTakeEffectInOrder() {
    LeaseOwner owner = startClient("client").node.leases().owner("x", DEFAULTS);
    for (int call = 0; call < 10_000; call++) {
      owner.release();
    }

    assertThat(result(owner.acquire(null))).isTrue();
    simulation.runFor(ofSeconds(1));
    assertThat(owner.token()).isPresent();
  }

  @ParameterizedTest
  @EnumSource
  void atWhicheverStepTheNodeStopsEveryCallCompletesAndAHolderIsToldOnce(Stop stop) {
    boolean finishedBeforeStop = false;
    int stopsAfterAGrant = 0;
    for (int steps = 0; !finishedBeforeStop; steps++) {
      SimulatedNode.Running at = startClient("client-" + steps);
      Leases leases = at.node.leases();
      LeaseOwner holder = leases.owner("held-" + steps, DEFAULTS);
      LeaseOwner hasty = leases.owner("released-" + steps, DEFAULTS);
      var heard = new ArrayList<String>();
      CompletableFuture<?> acquired =
          holder.acquire(heard::add).thenRun(() -> heard.add("granted")).toCompletableFuture();
      var calls = new ArrayList<CompletionStage<?>>(List.of(acquired, hasty.acquire(null)));
      calls.add(hasty.release());
      var taken = new AtomicInteger(-steps);
      await(() -> taken.getAndIncrement() >= 0);
      finishedBeforeStop = calls.stream().allMatch(call -> call.toCompletableFuture().isDone());

      if (stop == Stop.NODE_CLOSED) {
        at.node.close();
      } else {
        at.home.failActor("synod");
      }
      calls.add(hasty.acquire(null));
      calls.add(leases.releaseAll(ofSeconds(60)));
      simulation.runFor(ofMillis(100));

      assertThat(calls).allMatch(call -> call.toCompletableFuture().isDone());
      assertThat(holder.token()).isEmpty();
      assertThat(hasty.token()).isEmpty();
      if (acquired.isCompletedExceptionally()) {
        assertThat(heard).isEmpty();
      } else {
        assertThat(heard).hasSize(2).startsWith("granted");
        stopsAfterAGrant++;
      }
      assertThat(result(holder.release())).isTrue();
      assertThatThrownBy(() -> result(holder.acquire(null)))
          .hasCauseInstanceOf(NotAppliedException.class)
          .hasMessageContaining("Synod has stopped");
      at.home.process().crash(Crash.KILL);
    }
    assertThat(stopsAfterAGrant).isGreaterThan(1);
  }

  @Test
  void leavingWithoutTheVotersTellsTheHoldersAndEndsOnTime() {
    Leases leases = startClient("client").node.leases();
    LeaseOwner owner = leases.owner("x", DEFAULTS);
    var lost = new CompletableFuture<String>();
    assertThat(result(owner.acquire(lost::complete))).isTrue();
    cluster.network.partition(List.of("client"));

    long start = simulation.now();
    result(leases.releaseAll(ofSeconds(2)));

    assertThat(Duration.ofNanos(simulation.now() - start)).isBetween(ofSeconds(2), ofMillis(2010));
    assertThat(lost).isCompletedWithValue("This node is shutting down");
    assertThatThrownBy(() -> result(owner.acquire(null))).hasMessageContaining("shutting down");
  }

  private SimulatedNode.Running startClient(String name) {
    SimulatedNode client = cluster.addClient(name);
    client.start();
    return client.running().orElseThrow();
  }

  private <T> T result(CompletionStage<T> call) {
    await(call.toCompletableFuture()::isDone);
    return call.toCompletableFuture().join();
  }

  private void await(BooleanSupplier condition) {
    assertThat(simulation.runUntil(condition, ofSeconds(60))).isTrue();
  }
}
