package dev.synod.internal.builtin.lease;

import dev.synod.internal.builtin.lease.KeeperInput.Answered;
import dev.synod.internal.builtin.lease.KeeperInput.DeadlineDue;
import dev.synod.internal.builtin.lease.KeeperInput.ReleaseDue;
import dev.synod.internal.builtin.lease.KeeperInput.RenewalDue;
import dev.synod.internal.builtin.lease.LeaseCommand.Acquire;
import dev.synod.internal.builtin.lease.LeaseCommand.End;
import dev.synod.internal.builtin.lease.LeaseCommand.Release;
import dev.synod.internal.builtin.lease.LeaseCommand.Renew;
import dev.synod.internal.builtin.lease.LeaseReply.Receipt;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * This node's side of a session, which all its leases with the same timing share. Part of the
 * {@link LeaseKeeper}.
 *
 * <p>Every request renews it. Its deadline runs from when the latest answered request was
 * <i>sent</i>, so it lapses here before any voter can expire it. Once lapsed it is never used
 * again, and its leases expire by themselves.
 */
final class LeaseSession {
  private static final long UNANSWERED = 0;

  final LeaseDeadline deadline;
  private final LeaseKeeper keeper;
  private final LeaseTiming timing;
  private final long id;

  /** Those who hold a lease in it or are asking for one. With none, it is not renewed. */
  private final Set<OwnerState> members = new LinkedHashSet<>();

  private long opened = UNANSWERED;
  private int releasesOwed;

  /**
   * Whether the session has ended here, but must be kept from others for holders that still run.
   */
  private BooleanSupplier awaitsHolders = () -> false;

  private LeaseSession(LeaseKeeper keeper, LeaseTiming timing) {
    this.keeper = keeper;
    this.timing = timing;
    id = keeper.context.random().getAsLong();
    deadline = new LeaseDeadline(keeper.context.clock(), keeper.now() + timing.holdNanos());
  }

  static LeaseSession open(LeaseKeeper keeper, LeaseTiming timing) {
    var session = new LeaseSession(keeper, timing);
    session.watchDeadline();
    return session;
  }

  /** Whether it has yet to lapse. If its deadline has just passed, the holders are told. */
  boolean checkLive() {
    if (!deadline.isCancelled() && !deadline.isAhead()) {
      var unused =
          lapse(
              "No renewal was confirmed for %d ms: no majority of voters answered, or this process paused"
                  .formatted(timing.holdNanos() / 1_000_000));
    }
    return !deadline.isCancelled();
  }

  void watchDeadline() {
    if (checkLive()) {
      keeper.after(deadline.time() - keeper.now(), new DeadlineDue(this));
    }
  }

  /** Asks for the caller's lease, and returns the number of that request. */
  long acquire(OwnerState caller, long until) {
    members.add(caller);
    keeper.within(timing.interval(), new RenewalDue(this));
    Renew renewal = nextRenewal();
    send(
        new Acquire(renewal, caller.owner.name, caller.owner.id, caller.owner.holder),
        until,
        caller);
    return renewal.sequence();
  }

  void leave(OwnerState member) {
    members.remove(member);
  }

  /**
   * Sends a release, and tells the caller how the first try went. It goes on trying while the
   * session lives, since the renewals of other leases would keep this one alive too.
   */
  void release(LeaseOwner owner, long upTo, long until, @Nullable OwnerState caller) {
    releasesOwed++;
    send(new Release(nextRenewal(), owner.name, owner.id, upTo), until, caller);
  }

  void uponReleaseDue(Release failed) {
    if (checkLive()) {
      var again = new Release(nextRenewal(), failed.name(), failed.owner(), failed.upTo());
      send(again, deadline.time(), null);
    }
  }

  void uponRenewalDue() {
    if ((checkLive() && !members.isEmpty()) || awaitsHolders.getAsBoolean()) {
      send(
          nextRenewal(),
          deadline.isCancelled() ? keeper.now() + timing.holdNanos() : deadline.time(),
          null);
      keeper.within(timing.interval(), new RenewalDue(this));
    }
  }

  private Renew nextRenewal() {
    return new Renew(id, keeper.nextSequence(), timing.timeout().toNanos());
  }

  private void send(LeaseCommand command, long until, @Nullable OwnerState caller) {
    long sent = keeper.now();
    keeper.pipeToSelf(
        keeper.ask(command, until),
        (reply, failure) -> new Answered(this, command, sent, caller, (Receipt) reply, failure));
  }

  void uponAnswered(Answered answer) {
    Receipt receipt = answer.receipt();
    if (receipt != null && checkLive()) {
      confirm(receipt, answer.sent());
    }
    if (answer.command() instanceof Release release) {
      if (receipt != null) {
        releasesOwed--;
      } else {
        keeper.within(keeper.context.tuning().retransmitAfter(), new ReleaseDue(this, release));
      }
    }
  }

  private void confirm(Receipt receipt, long sent) {
    if (opened != UNANSWERED && opened != receipt.opened()) {
      var unused =
          lapse("The voters expired the lease first: this machine's clock stopped or ran slow");
      return;
    }
    opened = receipt.opened();
    deadline.extendTo(sent + timing.holdNanos());
  }

  /** Completes when all who lose a lease have stopped. */
  private CompletableFuture<Void> lapse(String reason) {
    deadline.cancel();
    List<OwnerState> losers = List.copyOf(members);
    members.clear();
    return CompletableFuture.allOf(
        losers.stream().map(owner -> owner.lose(reason)).toArray(CompletableFuture<?>[]::new));
  }

  /** Lapses, and once the holders have stopped frees all its leases with one command. */
  CompletableFuture<?> end(String reason, long until) {
    boolean holdsAny = checkLive() && (!members.isEmpty() || releasesOwed > 0);
    CompletableFuture<Void> told = lapse(reason);
    if (!holdsAny) {
      return told;
    }
    awaitsHolders = () -> !told.isDone() && keeper.now() - until < 0;
    return told.thenCompose(all -> keeper.ask(new End(id), until));
  }
}
