package dev.synod.internal.client;

import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/**
 * How many bytes of replies a node may be expecting, over all its machines. Batches get their turn
 * in the order in which they asked. Thread-safe, and takes no lock while none waits.
 */
final class ReplyCredit {
  /** The room for one batch's replies. */
  final class Claim {
    final long bytes;
    private final Runnable whenGranted;
    private final AtomicBoolean granted = new AtomicBoolean();

    private Claim(long bytes, Runnable whenGranted) {
      this.bytes = bytes;
      this.whenGranted = whenGranted;
    }

    boolean isGranted() {
      return granted.get();
    }

    /** Gives up the room, or the wait for it. It may be repeated. */
    void release() {
      if (!giveBack(this) || contended) {
        serveWaiting(this);
      }
    }
  }

  private final long limit;
  private final AtomicLong claimed = new AtomicLong();
  private final Set<Claim> waiting = new LinkedHashSet<>();
  private volatile boolean contended;

  ReplyCredit(long limit) {
    this.limit = limit;
  }

  /** {@code whenGranted} runs only if the claim has to wait. It must take no lock. */
  Claim claim(long bytes, Runnable whenGranted) {
    var claim = new Claim(bytes, whenGranted);
    if (contended || !grant(claim)) {
      enqueue(claim);
    }
    return claim;
  }

  private synchronized void enqueue(Claim claim) {
    waiting.add(claim);
    // Whoever gave room back before this was set has told nobody, so look once more.
    contended = true;
    grantInTurn();
  }

  private synchronized void serveWaiting(Claim released) {
    waiting.remove(released);
    giveBack(released);
    grantInTurn();
  }

  private void grantInTurn() {
    for (var queue = waiting.iterator(); queue.hasNext(); queue.remove()) {
      Claim next = queue.next();
      if (!grant(next)) {
        return;
      }
      next.whenGranted.run();
    }
    contended = false;
  }

  private boolean grant(Claim claim) {
    long before;
    do {
      before = claimed.get();
      if (before > 0 && before + claim.bytes > limit) {
        return false;
      }
    } while (!claimed.compareAndSet(before, before + claim.bytes));
    claim.granted.set(true);
    return true;
  }

  private boolean giveBack(Claim claim) {
    boolean held = claim.granted.getAndSet(false);
    if (held) {
      claimed.addAndGet(-claim.bytes);
    }
    return held;
  }
}
