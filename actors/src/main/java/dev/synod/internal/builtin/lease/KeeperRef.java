package dev.synod.internal.builtin.lease;

import dev.synod.internal.builtin.lease.KeeperInput.Call;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import org.apache.pekko.actor.typed.ActorRef;
import org.jspecify.annotations.Nullable;

/**
 * The way to the {@link LeaseKeeper}, from any thread and at any time. Pekko drops the mailbox of
 * an actor that stops, so calls are listed here until they are answered, each once, on a callback
 * thread. It knows nothing of leases.
 */
final class KeeperRef {
  private final Executor callbacks;
  private final CompletableFuture<ActorRef<KeeperInput>> started = new CompletableFuture<>();
  private final Set<Call<?>> unanswered = new LinkedHashSet<>();

  /** A chain, since the dependents of one future run in no particular order. */
  private CompletionStage<ActorRef<KeeperInput>> lastTold = started;

  private @Nullable String stoppedBecause;

  KeeperRef(Executor callbacks) {
    this.callbacks = callbacks;
  }

  synchronized void tell(KeeperInput input) {
    if (stoppedBecause == null) {
      lastTold =
          lastTold.thenApply(
              keeper -> {
                keeper.tell(input);
                return keeper;
              });
    }
  }

  synchronized <T> CompletionStage<T> ask(Call<T> call) {
    String reason = stoppedBecause;
    if (reason == null) {
      unanswered.add(call);
      tell(call);
    } else {
      callbacks.execute(() -> call.answerAfterStop(reason));
    }
    return call.result();
  }

  <T> void succeed(Call<T> call, T value) {
    answer(call, () -> call.result().complete(value));
  }

  void fail(Call<?> call, Throwable cause) {
    answer(call, () -> call.result().completeExceptionally(cause));
  }

  private void answer(Call<?> call, Runnable completion) {
    if (strikeOff(call)) {
      callbacks.execute(completion);
    }
  }

  private synchronized boolean strikeOff(Call<?> call) {
    return unanswered.remove(call);
  }

  /** Stops the keeper, or stands in for one that has not started, and now never gets a message. */
  void stop(String reason) {
    if (started.cancel(false)) {
      stopped(reason);
    } else {
      tell(new KeeperInput.Stop(reason));
    }
  }

  void started(ActorRef<KeeperInput> keeper) {
    started.complete(keeper);
  }

  /** The keeper holds no lease any more, and will answer nothing. */
  synchronized void stopped(String reason) {
    if (stoppedBecause == null) {
      stoppedBecause = reason;
      unanswered.forEach(call -> callbacks.execute(() -> call.answerAfterStop(reason)));
      unanswered.clear();
    }
  }
}
