package dev.synod.internal.builtin.lease;

import dev.synod.internal.builtin.lease.LeaseCommand.End;
import dev.synod.internal.builtin.lease.LeaseCommand.Renew;
import dev.synod.internal.builtin.lease.LeaseMachine.Receipt;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.apache.pekko.Done;
import org.jspecify.annotations.Nullable;

/**
 * This node's side of a session, which all its leases with the same timing share.
 *
 * <p>Every request renews it. Its deadline runs from when the latest answered request was
 * <i>sent</i>, so it lapses here before any voter can expire it. Once lapsed it is never used
 * again, and its leases expire by themselves.
 */
final class LeaseSession {
  private static final long UNANSWERED = 0;

  private final Leases node;
  private final LeaseTiming timing;
  private final long id;

  /** Those who hold a lease in it or are asking for one. With none, it is not renewed. */
  private final Set<LeaseOwner> members = new LinkedHashSet<>();

  private volatile long deadline;
  private volatile boolean lapsed;
  private long opened = UNANSWERED;
  private int releasesOwed;
  private boolean renewing;

  private LeaseSession(Leases node, LeaseTiming timing) {
    this.node = node;
    this.timing = timing;
    id = node.context.random().getAsLong();
    deadline = node.now() + timing.holdNanos();
  }

  static LeaseSession open(Leases node, LeaseTiming timing) {
    var session = new LeaseSession(node, timing);
    session.watchDeadline();
    return session;
  }

  /** Needs no lock, and no timer to have fired. */
  boolean isLive() {
    return !lapsed && node.now() - deadline < 0;
  }

  /** Like {@link #isLive}, but also tells the holders if it is not. */
  boolean checkLive() {
    if (!lapsed && !isLive()) {
      lapse(
          "No renewal was confirmed for %d ms: no majority of voters answered, or this process paused"
              .formatted(timing.holdNanos() / 1_000_000));
    }
    return !lapsed;
  }

  void join(LeaseOwner owner) {
    members.add(owner);
    renewLater();
  }

  void leave(LeaseOwner owner) {
    members.remove(owner);
  }

  /** Sends the command that {@code request} makes of a renewal. */
  void send(
      Function<Renew, LeaseCommand> request,
      long until,
      BiConsumer<@Nullable Receipt, @Nullable Throwable> listener) {
    long sent = node.now();
    node.ask(
        request.apply(new Renew(id, node.nextSequence(), timing.timeout().toNanos())),
        until,
        (receipt, failure) -> {
          if (receipt != null && checkLive()) {
            confirm(receipt, sent);
          }
          listener.accept(receipt, failure);
        });
  }

  /**
   * Sends a release, and tells the listener how the first try went. It goes on trying while the
   * session lives, since the renewals of other leases would keep this one alive too.
   */
  void release(
      Function<Renew, LeaseCommand> release,
      long until,
      BiConsumer<@Nullable Receipt, @Nullable Throwable> listener) {
    releasesOwed++;
    send(
        release,
        until,
        (receipt, failure) -> {
          if (receipt != null) {
            releasesOwed--;
          } else {
            later(node.context.tuning().retransmitAfter().toNanos(), () -> releaseAgain(release));
          }
          listener.accept(receipt, failure);
        });
  }

  private void releaseAgain(Function<Renew, LeaseCommand> release) {
    releasesOwed--;
    release(release, deadline, (receipt, failure) -> {});
  }

  private void confirm(Receipt receipt, long sent) {
    if (opened != UNANSWERED && opened != receipt.opened()) {
      lapse("The voters expired the lease first: this machine's clock stopped or ran slow");
      return;
    }
    opened = receipt.opened();
    if (sent + timing.holdNanos() - deadline > 0) {
      deadline = sent + timing.holdNanos();
    }
  }

  private void renewLater() {
    if (!renewing && !members.isEmpty()) {
      renewing = true;
      later(timing.interval().toNanos(), this::renew);
    }
  }

  private void renew() {
    renewing = false;
    if (!members.isEmpty()) {
      send(renew -> renew, deadline, (receipt, failure) -> {});
      renewLater();
    }
  }

  private void watchDeadline() {
    later(deadline - node.now(), this::watchDeadline);
  }

  private void later(long nanos, Runnable ifStillLive) {
    node.alarms.after(
        nanos,
        () -> {
          synchronized (node) {
            if (checkLive()) {
              ifStillLive.run();
            }
          }
        });
  }

  /** Completes when the callbacks of all who lose a lease have returned. */
  CompletionStage<Void> lapse(String reason) {
    lapsed = true;
    List<LeaseOwner> losers = List.copyOf(members);
    members.clear();
    return CompletableFuture.allOf(
        losers.stream().map(owner -> owner.lose(reason)).toArray(CompletableFuture<?>[]::new));
  }

  /** Lapses, and then frees all its leases with one command. */
  CompletableFuture<Done> end(String reason, long until) {
    boolean holdsAny = checkLive() && (!members.isEmpty() || releasesOwed > 0);
    var ended = new CompletableFuture<Done>();
    Runnable finish = () -> ended.complete(Done.done());
    lapse(reason)
        .thenRun(
            holdsAny
                ? () -> node.ask(new End(id), until, (receipt, failure) -> finish.run())
                : finish);
    return ended;
  }
}
