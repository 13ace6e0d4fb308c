package dev.synod.testkit.internal.runtime;

import static dev.synod.testkit.internal.runtime.Fixtures.SECOND;
import static dev.synod.testkit.internal.runtime.Fixtures.receiver;
import static dev.synod.testkit.internal.runtime.Fixtures.ticker;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.synod.testkit.internal.runtime.SimulatedProcess.Crash;
import dev.synod.testkit.internal.runtime.Simulation.Failure;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.actor.ActorKilledException;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.ChildFailed;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.SupervisorStrategy;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.junit.jupiter.api.Test;

class ProcessTest {
  private static final Duration TICK = Duration.ofMillis(300);

  private final Simulation simulation = Fixtures.begin(1, true);
  private final SimulatedProcess process = simulation.addProcess("a");
  private final List<String> seen = new ArrayList<>();

  @Test
  void aLaneKeepsOrderWhileLanesInterleaveBySeed() {
    Set<String> orders = new HashSet<>();
    for (int seed = 0; seed < 60; seed++) {
      Simulation run = Fixtures.begin(seed, false);
      Incarnation a = run.addProcess("a").start();
      var order = new StringBuilder();
      a.executor(Lane.PROTOCOL).execute(() -> order.append("1"));
      a.executor(Lane.PROTOCOL).execute(() -> order.append("2"));
      a.executor(Lane.MACHINES).execute(() -> order.append("m"));
      run.runFor(SECOND);
      orders.add(order.toString());
    }
    assertThat(orders).containsExactlyInAnyOrder("12m", "1m2", "m12");
  }

  @Test
  void timersFollowTheirOwnProcessesClock() {
    process.setClockRate(2);
    Incarnation a = process.start();
    long start = a.nanoTime();
    List<Long> ticks = new ArrayList<>();
    a.spawn(ticker(TICK, () -> ticks.add((a.nanoTime() - start) / 1_000_000)), "t", Lane.DETECTOR);
    simulation.runFor(SECOND);
    assertThat(ticks).containsExactly(300L, 600L, 900L, 1200L, 1500L, 1800L);
  }

  @Test
  void nothingOfACrashedIncarnationRunsAgain() {
    Incarnation first = process.start();
    var actor =
        first.spawn(
            Behaviors.<String>setup(
                context -> {
                  context.spawn(ticker(TICK, () -> seen.add("tick")), "child");
                  return receiver(seen::add);
                }),
            "node",
            Lane.PROTOCOL);
    simulation.runFor(TICK.plusMillis(1));
    actor.tell("queued");
    process.crash(Crash.POWER_CUT);
    process.start().spawn(receiver(seen::add), "node", Lane.PROTOCOL).tell("second life");
    actor.tell("late");
    first.executor(Lane.CALLBACKS).execute(() -> seen.add("callback"));
    simulation.runFor(SECOND);
    assertThat(seen).containsExactly("tick", "second life");
  }

  @Test
  void aPauseHoldsEveryLaneUntilTheResume() {
    Incarnation a = process.start();
    a.spawn(ticker(TICK, () -> seen.add("tick")), "t", Lane.DETECTOR);
    simulation.runFor(Duration.ofMillis(1));
    a.pause();
    simulation.runFor(SECOND);
    assertThat(seen).isEmpty();
    a.resume();
    simulation.runFor(Duration.ofMillis(1));
    assertThat(seen).hasSize(3);
  }

  @Test
  void pausingOneLaneLeavesTheOthersRunning() {
    Incarnation a = process.start();
    a.pause(Lane.PROTOCOL);
    a.spawn(receiver(seen::add), "protocol", Lane.PROTOCOL).tell("protocol");
    a.spawn(receiver(seen::add), "detector", Lane.DETECTOR).tell("detector");
    simulation.runFor(SECOND);
    assertThat(seen).containsExactly("detector");
    a.resume(Lane.PROTOCOL);
    simulation.runFor(SECOND);
    assertThat(seen).containsExactly("detector", "protocol");
  }

  @Test
  void aChosenActorFailsAndItsParentHears() {
    Incarnation a = process.start();
    a.spawn(
        Behaviors.<String>setup(
            context -> {
              context.watch(context.spawn(receiver(seen::add), "child"));
              return Behaviors.receive(String.class)
                  .onSignal(ChildFailed.class, failed -> Behaviors.same())
                  .build();
            }),
        "node",
        Lane.PROTOCOL);
    simulation.runFor(SECOND);
    assertThat(a.actors()).containsExactly("node", "node/child");
    a.failActor("node/child");
    simulation.runFor(SECOND);
    assertThat(a.actors()).containsExactly("node");
    assertThat(simulation.failures())
        .extracting(Failure::cause)
        .singleElement()
        .isInstanceOf(ActorKilledException.class);
  }

  @Test
  void everyEscapedExceptionIsReportedWhateverTheSupervision() {
    Incarnation a = process.start();
    Behavior<String> thrower = receiver(ProcessTest::fail);
    a.spawn(thrower, "root", Lane.PROTOCOL).tell("root");
    a.spawn(
        Behaviors.<String>setup(
            context -> {
              context.spawn(thrower, "plain").tell("plain");
              context
                  .spawn(Behaviors.supervise(thrower).onFailure(SupervisorStrategy.restart()), "s")
                  .tell("supervised");
              context.getExecutionContext().execute(() -> fail("dispatcher task"));
              return Behaviors.empty();
            }),
        "parent",
        Lane.PROTOCOL);
    a.executor(Lane.CALLBACKS).execute(() -> fail("callback"));
    simulation.runFor(SECOND);
    assertThat(simulation.failures())
        .allMatch(failure -> failure.process().equals("a"))
        .extracting(failure -> failure.cause().getMessage())
        .containsExactlyInAnyOrder("root", "plain", "supervised", "dispatcher task", "callback");
  }

  @Test
  void childrenStopInTheOrderOfTheirBirthRatherThanOfTheirRandomUids() {
    Behavior<String> parent =
        Behaviors.setup(
            context -> {
              for (String name : "abcdefghij".split("", -1)) {
                context.spawnAnonymous(
                    Behaviors.receive(String.class)
                        .onSignal(
                            PostStop.class,
                            stop -> {
                              seen.add(name);
                              return Behaviors.same();
                            })
                        .build());
              }
              return receiver(ProcessTest::fail);
            });
    var supervised = Behaviors.supervise(parent).onFailure(SupervisorStrategy.restart());
    var actor = process.start().spawn(supervised, "parent", Lane.PROTOCOL);
    simulation.runFor(SECOND);
    actor.tell("restart");
    simulation.runFor(SECOND);
    assertThat(String.join("", seen)).isEqualTo("abcdefghij");
  }

  @Test
  void aMessageFromAnotherThreadEndsTheRun() {
    var actor = process.start().spawn(receiver(seen::add), "node", Lane.PROTOCOL);
    simulation.runFor(SECOND);
    CompletableFuture.runAsync(() -> actor.tell("stray")).exceptionally(refusal -> null).join();
    assertThatThrownBy(() -> simulation.runFor(SECOND)).hasMessageContaining("stays on the thread");
  }

  private static void fail(String message) {
    throw new IllegalStateException(message);
  }
}
