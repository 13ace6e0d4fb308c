package dev.synod.internal.builtin.lease;

import dev.synod.internal.builtin.lease.LeaseCommand.Acquire;
import dev.synod.internal.builtin.lease.LeaseCommand.Release;
import dev.synod.internal.builtin.lease.LeaseCommand.Renew;
import dev.synod.internal.builtin.lease.LeaseMachine.Receipt;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.OutcomeUnknownException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.pekko.Done;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One contender for one lease. Its calls take effect in the order they were made, and each
 * completes within the operation timeout, if need be with a {@link TimeoutException}. Thread-safe.
 */
public final class LeaseOwner {
  private static final Logger LOG = LoggerFactory.getLogger(LeaseOwner.class);

  /**
   * The wait between noticing a loss and reporting it. Cluster Singleton gets both the grant and
   * the loss as messages, and ignores a loss that overtakes the grant, as it could after a pause.
   */
  private static final long HEAD_START_NANOS = Duration.ofMillis(50).toNanos();

  private static final String WAITED_TOO_LONG = "Earlier calls on this lease took all its time";

  private record Operation(long deadline, CompletableFuture<Boolean> result) {}

  private record Tenure(LeaseSession session, long token, CompletionStage<Boolean> announced) {}

  private final Leases node;
  private final String name;
  private final LeaseTiming timing;

  /** Random, so that a restarted process is another owner, whatever it calls itself. */
  private final long id;

  private final Queue<Runnable> waiting = new ArrayDeque<>();
  private volatile @Nullable Tenure tenure;
  private @Nullable Consumer<String> onLost;
  private long lastAcquire;
  private boolean busy;
  private boolean advancing;

  LeaseOwner(Leases node, String name, LeaseTiming timing) {
    this.node = node;
    this.name = name;
    this.timing = timing;
    id = node.context.random().getAsLong();
  }

  /** Present while this owner certainly holds the lease. */
  public OptionalLong token() {
    Tenure held = tenure;
    return held != null && held.session().isLive()
        ? OptionalLong.of(held.token())
        : OptionalLong.empty();
  }

  /**
   * True if this owner now holds the lease, and false if another does.
   *
   * @param onLost is told why, once, if the lease is lost. It replaces an earlier one.
   */
  public CompletionStage<Boolean> acquire(@Nullable Consumer<String> onLost) {
    return enqueue(
        operation -> {
          if (tenure == null || onLost != null) {
            this.onLost = onLost;
          }
          if (tenure == null) {
            tryAcquire(operation);
          } else {
            succeed(operation, true);
          }
        });
  }

  /**
   * True once the lease is no longer this owner's. A lease that was lost is left to expire, since
   * Cluster Singleton releases it while the singleton is still running.
   */
  public CompletionStage<Boolean> release() {
    return enqueue(
        operation -> {
          Tenure held = tenure;
          if (held == null) {
            succeed(operation, true);
          } else {
            endTenure(held);
            tryRelease(operation, held.session());
          }
        });
  }

  private CompletionStage<Boolean> enqueue(Consumer<Operation> start) {
    var operation =
        new Operation(node.now() + timing.operationTimeout().toNanos(), new CompletableFuture<>());
    synchronized (node) {
      waiting.add(() -> start.accept(operation));
      advance();
    }
    return operation.result();
  }

  /** A loop, because operations that finish at once would otherwise nest without limit. */
  private void advance() {
    if (advancing) {
      return;
    }
    advancing = true;
    while (isReady() && !waiting.isEmpty()) {
      busy = true;
      waiting.remove().run();
    }
    advancing = false;
  }

  private boolean isReady() {
    Tenure held = tenure;
    return (held == null || held.session().checkLive()) && !busy;
  }

  private void tryAcquire(Operation operation) {
    // Even a call with no time left takes a tick to expire, and a queue of them would add up.
    if (isOverdue(operation)) {
      fail(operation, new TimeoutException(WAITED_TOO_LONG));
      return;
    }
    LeaseSession session;
    try {
      session = node.session(timing);
    } catch (NotAppliedException closed) {
      fail(operation, closed);
      return;
    }
    session.join(this);
    session.send(
        renew -> {
          lastAcquire = renew.sequence();
          return new Acquire(renew, name, id);
        },
        operation.deadline(),
        (receipt, failure) -> uponAnswer(operation, session, receipt, failure));
  }

  private void uponAnswer(
      Operation operation,
      LeaseSession session,
      @Nullable Receipt receipt,
      @Nullable Throwable failure) {
    boolean granted = receipt != null && receipt.token() != LeaseMachine.NO_TOKEN;
    if (receipt != null && granted && session.checkLive()) {
      tenure = new Tenure(session, receipt.token(), operation.result());
      node.holders.put(name, this);
      succeed(operation, true);
      return;
    }
    session.leave(this);
    if (receipt != null && !granted && !receipt.overtaken()) {
      succeed(operation, false);
      return;
    }
    if (failure instanceof OutcomeUnknownException && session.checkLive()) {
      releaseInBackground(session);
    }
    retryOrFail(operation, failure, () -> tryAcquire(operation));
  }

  private void tryRelease(Operation operation, LeaseSession session) {
    if (isOverdue(operation)) {
      releaseInBackground(session);
      fail(operation, new TimeoutException(WAITED_TOO_LONG));
      return;
    }
    session.release(
        undoLastAcquire(),
        operation.deadline(),
        (receipt, failure) -> {
          if (receipt != null || !session.checkLive()) {
            succeed(operation, true);
          } else {
            retryOrFail(operation, failure, () -> tryRelease(operation, session));
          }
        });
  }

  private void releaseInBackground(LeaseSession session) {
    session.release(undoLastAcquire(), node.now() + timing.holdNanos(), (r, f) -> {});
  }

  private Function<Renew, LeaseCommand> undoLastAcquire() {
    long upTo = lastAcquire;
    return renew -> new Release(renew, name, id, upTo);
  }

  private void retryOrFail(Operation operation, @Nullable Throwable failure, Runnable retry) {
    if (isOverdue(operation)) {
      String why = failure == null ? "The answer came too late" : failure.getMessage();
      fail(operation, new TimeoutException(why));
    } else if (failure == null || failure instanceof OutcomeUnknownException) {
      retry.run();
    } else {
      fail(operation, failure);
    }
  }

  private boolean isOverdue(Operation operation) {
    return node.now() - operation.deadline() >= 0;
  }

  private void succeed(Operation operation, boolean result) {
    node.context.callbacks().execute(() -> operation.result().complete(result));
    proceed();
  }

  private void fail(Operation operation, Throwable cause) {
    node.context.callbacks().execute(() -> operation.result().completeExceptionally(cause));
    proceed();
  }

  private void proceed() {
    busy = false;
    advance();
  }

  private void endTenure(Tenure held) {
    tenure = null;
    held.session().leave(this);
    node.holders.remove(name, this);
  }

  /** The session has lapsed. Completes when the callback has returned. */
  CompletableFuture<Done> lose(String reason) {
    Tenure held = tenure;
    if (held == null) {
      return CompletableFuture.completedFuture(Done.done());
    }
    endTenure(held);
    // Later calls wait, so that the loss is not reported after the next grant.
    busy = true;
    Consumer<String> callback = onLost;
    var reported = new CompletableFuture<Done>();
    Runnable report =
        () -> {
          report(callback, reason);
          reported.complete(Done.done());
        };
    held.announced().whenComplete((r, f) -> node.alarms.after(HEAD_START_NANOS, report));
    return reported;
  }

  private void report(@Nullable Consumer<String> callback, String reason) {
    synchronized (node) {
      proceed();
    }
    try {
      if (callback != null) {
        callback.accept(reason);
      }
    } catch (RuntimeException e) {
      LOG.error("The callback for the lost lease \"{}\" failed", name, e);
    }
  }
}
