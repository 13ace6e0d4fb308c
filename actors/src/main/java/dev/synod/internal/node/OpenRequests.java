package dev.synod.internal.node;

import dev.synod.machine.NotAppliedException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The results that short-lived actors owe to users. None is left open when the node stops. */
final class OpenRequests {
  private final Executor callbacks;
  private final Map<Long, Runnable> failures = new TreeMap<>();
  private long started;
  private @Nullable String closedBecause;

  OpenRequests(Executor callbacks) {
    this.callbacks = callbacks;
  }

  /**
   * Starts a request, unless the node has stopped. Its outcome reaches the user on a callback
   * thread.
   *
   * @param ifStopped makes the failure for a node that stops meanwhile
   */
  synchronized <T> CompletionStage<T> start(
      Consumer<CompletableFuture<T>> request, Supplier<RuntimeException> ifStopped) {
    if (closedBecause != null) {
      return CompletableFuture.failedFuture(new NotAppliedException(closedBecause));
    }
    var outcome = new CompletableFuture<T>();
    var result = new CompletableFuture<T>();
    long number = ++started;
    failures.put(number, () -> outcome.completeExceptionally(ifStopped.get()));
    // A derived stage would wrap the failure in a CompletionException.
    var unused =
        outcome.whenCompleteAsync(
            (value, failure) -> {
              forget(number);
              if (failure == null) {
                result.complete(value);
              } else {
                result.completeExceptionally(failure);
              }
            },
            callbacks);
    try {
      request.accept(outcome);
    } catch (NotAppliedException | IllegalArgumentException refused) {
      outcome.completeExceptionally(refused);
    }
    return result;
  }

  private synchronized void forget(long number) {
    failures.remove(number);
  }

  synchronized void close(String reason) {
    closedBecause = reason;
    List.copyOf(failures.values()).forEach(Runnable::run);
  }
}
