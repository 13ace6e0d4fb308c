package dev.synod.internal.client;

import dev.synod.internal.Tuning;
import dev.synod.internal.events.EventMemory;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/** Divides {@code synod.call-memory} among all that a node holds for calls. Thread-safe. */
public final class CallMemory {
  /** The replies that callers have yet to get, or may ask for again. */
  public final ReplyCache sessionReplies;

  /** The replies that go with request ids. */
  public final ReplyCache requestReplies;

  public final Budget requestIds;

  /** It has a setting of its own. */
  public final EventMemory events;

  public final Budget sessions;
  public final CopyRoom copies;
  final Budget pendingCalls;
  final ReplyCredit largeReplies;

  /** Apart from the large ones, so that machines with small replies never wait behind those. */
  final ReplyCredit smallReplies;

  private final long maxUndelivered;
  private final AtomicLong undelivered = new AtomicLong();
  private final Map<String, Long> requestIdBytes = new HashMap<>();

  CallMemory(Tuning tuning, LongSupplier clock) {
    long bytes = tuning.callMemoryBytes();
    long patience = tuning.replyPatience().toNanos();
    long oneMachine = Math.min(tuning.maxPendingBytes(), Long.MAX_VALUE / 2);
    sessionReplies = new ReplyCache(Math.max(bytes / 2, tuning.maxReplyBytes()), patience, clock);
    requestReplies = new ReplyCache(bytes / 4, patience, clock);
    requestIds = new Budget(bytes / 4);
    sessions = new Budget(bytes / 4);
    copies = new CopyRoom(bytes / 8);
    events = new EventMemory(tuning.eventMemoryBytes());
    pendingCalls = new Budget(Math.max(bytes / 2, oneMachine + oneMachine / 2));
    largeReplies = new ReplyCredit(bytes / 4);
    smallReplies = new ReplyCredit(bytes / 4);
    maxUndelivered = 2 * bytes - bytes / 4;
  }

  /** By name, so that a replica which starts again takes the place of the one before. */
  public synchronized void reportRequestIds(String group, long bytes) {
    Long before = bytes == 0 ? requestIdBytes.remove(group) : requestIdBytes.put(group, bytes);
    requestIds.add(bytes - (before == null ? 0 : before));
  }

  /** Counts a reply that waits for a callback thread, unless far too many do. */
  boolean holdUndelivered(long bytes) {
    if (undelivered.getAndAdd(bytes) < maxUndelivered) {
      return true;
    }
    releaseUndelivered(bytes);
    return false;
  }

  void releaseUndelivered(long bytes) {
    undelivered.addAndGet(-bytes);
  }
}
