package dev.synod.internal.client;

import dev.synod.internal.Tuning;
import dev.synod.machine.NotAppliedException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Keeps one queue's unfinished calls within the limits of its machine and of its node. {@link
 * CallQueue} guards it, except that any thread may release a call.
 */
final class Admission {
  /** What a call's objects take, apart from the command's bytes. */
  private static final int CALL_BYTES = 192;

  /** Every queue has this much of its own, so machines that are stuck cannot silence the rest. */
  private static final int OWN_BYTES = 4096;

  /** The node's budget is drawn on in such steps, so that few calls touch it. */
  private static final int STEP_BYTES = 16 * 1024;

  private final String group;
  private final Tuning tuning;
  private final Budget node;
  private final AtomicInteger calls = new AtomicInteger();
  private final AtomicLong bytes = new AtomicLong();
  private long reserved;

  Admission(String group, CallContext context) {
    this.group = group;
    tuning = context.tuning();
    node = context.memory().pendingCalls;
  }

  int calls() {
    return calls.get();
  }

  /** Throws {@link NotAppliedException} if there is no room. */
  void admit(Call call) {
    if (calls.get() >= tuning.maxPendingCalls()) {
      throw overloaded(tuning.maxPendingCalls() + " calls (synod.max-pending-calls)");
    }
    if (bytes.get() + call.weight > tuning.maxPendingBytes()) {
      throw overloaded(tuning.maxPendingBytes() + " bytes (synod.max-pending-size)");
    }
    long more = needed(calls.get() + 1, bytes.get() + call.weight) - reserved;
    if (more > 0) {
      if (!node.allows(reserved, more)) {
        throw new NotAppliedException(
            "This node's pending calls, to \"%s\" and other machines, fill their memory (synod.call-memory)"
                .formatted(group));
      }
      node.add(more);
      reserved += more;
    }
    calls.incrementAndGet();
    bytes.addAndGet(call.weight);
  }

  void release(Call call) {
    calls.decrementAndGet();
    bytes.addAndGet(-call.weight);
  }

  /** Gives back to the node what finished calls had taken. */
  void trim() {
    long excess = reserved - needed(calls.get(), bytes.get());
    if (excess > 0) {
      node.add(-excess);
      reserved -= excess;
    }
  }

  private long needed(int count, long weight) {
    long inBatches = Math.min(weight, (long) tuning.batchesInFlight() * tuning.maxBatchBytes());
    long shared = Math.max(0, weight + inBatches + (long) count * CALL_BYTES - OWN_BYTES);
    return (shared + STEP_BYTES - 1) / STEP_BYTES * STEP_BYTES;
  }

  private NotAppliedException overloaded(String limit) {
    return new NotAppliedException("\"" + group + "\" is at its limit of " + limit + " pending");
  }
}
