package dev.synod.internal.builtin.lease;

import dev.synod.internal.builtin.lease.KeeperInput.AcquireCall;
import dev.synod.internal.builtin.lease.KeeperInput.Answered;
import dev.synod.internal.builtin.lease.KeeperInput.GrantAnnounced;
import dev.synod.internal.builtin.lease.KeeperInput.LossAnnounced;
import dev.synod.internal.builtin.lease.KeeperInput.LossDue;
import dev.synod.internal.builtin.lease.KeeperInput.OwnerCall;
import dev.synod.internal.builtin.lease.LeaseReply.Receipt;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.OutcomeUnknownException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeoutException;
import org.apache.pekko.Done;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes the calls of one {@link LeaseOwner} one at a time, and tells it of a loss. Part of the
 * {@link LeaseKeeper}.
 */
final class OwnerState {
  private static final Logger LOG = LoggerFactory.getLogger(LeaseOwner.class);

  /**
   * The wait between noticing a loss and announcing it. Cluster Singleton gets both the grant and
   * the loss as messages, and ignores a loss that overtakes the grant, as it could after a pause.
   */
  private static final Duration HEAD_START = Duration.ofMillis(50);

  private static final String WAITED_TOO_LONG = "Earlier calls on this lease took all its time";

  private record Tenure(LeaseSession session, CompletionStage<Boolean> announced) {}

  private record Loss(Tenure tenure, String reason, CompletableFuture<Done> stopped) {}

  final LeaseOwner owner;
  private final LeaseKeeper keeper;

  /** The first is the one under way, if any is. */
  private final Queue<OwnerCall> calls = new ArrayDeque<>();

  private @Nullable Tenure tenure;
  private @Nullable Loss unannounced;
  private @Nullable LossHandler onLost;
  private long lastAcquire;

  /** Calls wait for an answer, and for a loss, which must not be announced after the next grant. */
  private boolean waiting;

  OwnerState(LeaseKeeper keeper, LeaseOwner owner) {
    this.keeper = keeper;
    this.owner = owner;
  }

  void enqueue(OwnerCall call) {
    calls.add(call);
    advance();
  }

  private void advance() {
    while (isReady() && !calls.isEmpty()) {
      if (calls.element() instanceof AcquireCall acquire) {
        startAcquire(acquire);
      } else {
        startRelease();
      }
    }
    if (!waiting && tenure == null) {
      keeper.forget(owner);
    }
  }

  private boolean isReady() {
    return (tenure == null || tenure.session().checkLive()) && !waiting;
  }

  private void startAcquire(AcquireCall call) {
    if (tenure == null || call.onLost() != null) {
      onLost = call.onLost();
    }
    if (tenure == null) {
      tryAcquire();
    } else {
      succeed(true);
    }
  }

  private void tryAcquire() {
    // Even a call with no time left takes a tick to expire, and a queue of them would add up.
    if (isOverdue()) {
      fail(new TimeoutException(WAITED_TOO_LONG));
      return;
    }
    Optional<LeaseSession> session = keeper.session(owner.timing);
    if (session.isEmpty()) {
      fail(new NotAppliedException(LeaseKeeper.LEAVING));
      return;
    }
    waiting = true;
    lastAcquire = session.get().acquire(this, calls.element().deadline());
  }

  private void startRelease() {
    Tenure held = tenure;
    if (held == null) {
      succeed(true);
    } else {
      endTenure(held);
      tryRelease(held.session());
    }
  }

  private void tryRelease(LeaseSession session) {
    if (isOverdue()) {
      releaseInBackground(session);
      fail(new TimeoutException(WAITED_TOO_LONG));
      return;
    }
    waiting = true;
    session.release(owner, lastAcquire, calls.element().deadline(), this);
  }

  private void releaseInBackground(LeaseSession session) {
    session.release(owner, lastAcquire, keeper.now() + owner.timing.holdNanos(), null);
  }

  void uponAnswered(Answered answer) {
    waiting = false;
    if (calls.element() instanceof AcquireCall) {
      uponAcquireAnswered(answer.session(), answer.receipt(), answer.failure());
    } else if (answer.receipt() != null || !answer.session().checkLive()) {
      succeed(true);
    } else {
      retryOrFail(answer.failure(), () -> tryRelease(answer.session()));
    }
    advance();
  }

  private void uponAcquireAnswered(
      LeaseSession session, @Nullable Receipt receipt, @Nullable Throwable failure) {
    boolean granted = receipt != null && receipt.token() != LeaseMachine.NO_TOKEN;
    if (receipt != null && granted && session.checkLive()) {
      tenure = new Tenure(session, calls.element().result());
      keeper.held.add(owner, receipt.token(), session.deadline);
      succeed(true);
      return;
    }
    session.leave(this);
    if (receipt != null && !granted && !receipt.overtaken()) {
      succeed(false);
      return;
    }
    if (failure instanceof OutcomeUnknownException && session.checkLive()) {
      releaseInBackground(session);
    }
    retryOrFail(failure, this::tryAcquire);
  }

  private void retryOrFail(@Nullable Throwable failure, Runnable retry) {
    if (isOverdue()) {
      fail(
          new TimeoutException(
              failure == null ? "The answer came too late" : failure.getMessage()));
    } else if (failure == null || failure instanceof OutcomeUnknownException) {
      retry.run();
    } else {
      fail(failure);
    }
  }

  private boolean isOverdue() {
    return keeper.now() - calls.element().deadline() >= 0;
  }

  private void succeed(boolean result) {
    keeper.self.succeed(calls.remove(), result);
  }

  private void fail(Throwable cause) {
    keeper.self.fail(calls.remove(), cause);
  }

  private void endTenure(Tenure held) {
    tenure = null;
    held.session().leave(this);
    keeper.held.remove(owner);
  }

  /** The session has lapsed. Completes when the holder has stopped. */
  CompletableFuture<Done> lose(String reason) {
    Tenure held = tenure;
    if (held == null) {
      return CompletableFuture.completedFuture(Done.done());
    }
    Loss loss = noteLoss(held, reason);
    keeper.pipeToSelf(held.announced(), (result, failure) -> new GrantAnnounced(this));
    return loss.stopped();
  }

  /** No timer will fire any more, so the holder is told without a head start. */
  void stop(String reason) {
    if (tenure != null) {
      noteLoss(tenure, reason);
    }
    announceLoss();
  }

  private Loss noteLoss(Tenure held, String reason) {
    endTenure(held);
    waiting = true;
    unannounced = new Loss(held, reason, new CompletableFuture<>());
    return unannounced;
  }

  void uponGrantAnnounced() {
    keeper.within(HEAD_START, new LossDue(this));
  }

  void announceLoss() {
    Loss loss = unannounced;
    if (loss == null) {
      return;
    }
    unannounced = null;
    LossHandler callback = onLost;
    Runnable announcement =
        () -> {
          // Before the callback, which may wait for a call of its own.
          keeper.self.tell(new LossAnnounced(this));
          run(callback, loss.reason())
              .whenComplete((result, failure) -> loss.stopped().complete(Done.done()));
        };
    loss.tenure()
        .announced()
        .whenComplete((result, failure) -> keeper.context.callbacks().execute(announcement));
  }

  void uponLossAnnounced() {
    waiting = false;
    advance();
  }

  private CompletionStage<?> run(@Nullable LossHandler callback, String reason) {
    try {
      if (callback != null) {
        return callback.stop(reason);
      }
    } catch (RuntimeException e) {
      LOG.error("The callback for the lost lease \"{}\" failed", owner.name, e);
    }
    return CompletableFuture.completedFuture(Done.done());
  }
}
