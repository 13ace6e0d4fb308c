package dev.synod.testkit.internal.workloads;

import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.Chance;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What holds for a call of any kind. */
public final class CallChecks {
  private static final Duration SLACK = Duration.ofMillis(100);

  private CallChecks() {}

  /** From so short that most calls time out, to long enough for an election. */
  static Duration randomTimeout(Chance chance) {
    return Duration.ofMillis(10L << chance.nextInt(10));
  }

  /** Requires the call to complete by its deadline, unless its process is paused or gone. */
  public static <T> void whenComplete(
      SimulatedCluster cluster,
      SimulatedNode.Running at,
      Duration timeout,
      CompletionStage<T> call,
      BiConsumer<@Nullable T, @Nullable Throwable> action) {
    CompletableFuture<T> future = call.toCompletableFuture();
    long pauses = at.home.interruptions();
    cluster.simulation.after(
        timeout.plus(timeout.dividedBy(4)).plus(SLACK),
        () -> {
          if (!future.isDone() && at.home.isRunning() && at.home.interruptions() == pauses) {
            cluster.violate(
                "A call at %s is still pending after its timeout of %s", at.name(), timeout);
          }
        });
    call.whenComplete(
        (value, failure) -> {
          if (at.home.isAlive()) {
            action.accept(value, failure);
          }
        });
  }

  /** Makes attempts, one after another, until one reports success. */
  static BooleanSupplier untilSuccess(
      SimulatedCluster cluster, SimulatedNode.Running at, Consumer<Consumer<Boolean>> attempt) {
    var succeeded = new AtomicBoolean();
    attempt(cluster, at, attempt, succeeded);
    return succeeded::get;
  }

  private static void attempt(
      SimulatedCluster cluster,
      SimulatedNode.Running at,
      Consumer<Consumer<Boolean>> attempt,
      AtomicBoolean succeeded) {
    at.run(
        () ->
            attempt.accept(
                success -> {
                  succeeded.set(success);
                  if (!success) {
                    cluster.simulation.after(SLACK, () -> attempt(cluster, at, attempt, succeeded));
                  }
                }));
  }
}
