package dev.synod.internal.client;

import java.util.LinkedHashSet;
import java.util.Set;

/**
 * How many bytes of replies a node may be expecting, over all its machines. Batches get their turn
 * in the order in which they asked. Thread-safe.
 */
final class ReplyCredit {
  /** The room for one batch's replies. */
  final class Claim {
    final long bytes;
    private final Runnable whenGranted;
    private volatile boolean granted;

    private Claim(long bytes, Runnable whenGranted) {
      this.bytes = bytes;
      this.whenGranted = whenGranted;
    }

    boolean isGranted() {
      return granted;
    }

    /** Gives up the room, or the wait for it. It may be repeated. */
    void release() {
      ReplyCredit.this.release(this);
    }
  }

  private final long limit;
  private final Set<Claim> waiting = new LinkedHashSet<>();
  private long claimed;

  ReplyCredit(long limit) {
    this.limit = limit;
  }

  /** {@code whenGranted} runs only if the claim has to wait. It must take no lock. */
  synchronized Claim claim(long bytes, Runnable whenGranted) {
    var claim = new Claim(bytes, whenGranted);
    if (!waiting.isEmpty() || !grant(claim)) {
      waiting.add(claim);
    }
    return claim;
  }

  private synchronized void release(Claim claim) {
    waiting.remove(claim);
    claimed -= claim.granted ? claim.bytes : 0;
    claim.granted = false;
    for (var queue = waiting.iterator(); queue.hasNext(); queue.remove()) {
      Claim next = queue.next();
      if (!grant(next)) {
        return;
      }
      next.whenGranted.run();
    }
  }

  private boolean grant(Claim claim) {
    if (claimed > 0 && claimed + claim.bytes > limit) {
      return false;
    }
    claimed += claim.bytes;
    claim.granted = true;
    return true;
  }
}
