package dev.synod.internal.client;

import dev.synod.internal.Tuning;
import dev.synod.internal.protocol.Answer.Replies;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Command;
import dev.synod.internal.protocol.Outcome;
import dev.synod.internal.protocol.Outcome.Failed;
import dev.synod.internal.protocol.Outcome.Kind;
import dev.synod.machine.NotAppliedException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The unfinished commands, or queries, of one node to one machine. Users add to it, the {@link
 * Caller} takes batches from it, replicas settle it and its {@link CallPipeline} expires it, each
 * on its own thread, so that a call costs no actor message of its own.
 */
final class CallQueue {
  /** Calls that do not wait for replies keep coming, so the wait for more needs an end. */
  private static final int MAX_PAUSES = 8;

  /** The next batch, as the caller is to send it. */
  record Taken(long sequence, long settled, List<Command> commands) {}

  private final String group;
  private final boolean queries;
  private final Tuning tuning;
  private final Callbacks callbacks;
  private final Runnable wakeCaller;
  private final AtomicInteger admittedCalls = new AtomicInteger();
  private final AtomicLong admittedBytes = new AtomicLong();

  private final Deque<Call> queue = new ArrayDeque<>();
  private final NavigableMap<Long, SentBatch> flights = new TreeMap<>();
  private long queuedBytes;
  private long caller;
  private long nextSequence = 1;
  private boolean callerWoken;

  /** How many calls will be queued once those who were just answered have called again. */
  private int expectedCalls;

  private long earliestDeadline;
  private String obstacle = "";
  private @Nullable String closedBecause;

  CallQueue(String group, boolean queries, CallContext context, Runnable wakeCaller) {
    this.group = group;
    this.queries = queries;
    this.wakeCaller = wakeCaller;
    tuning = context.tuning();
    earliestDeadline = context.clock().getAsLong();
    callbacks =
        new Callbacks(
            context.callbacks(),
            call -> {
              admittedCalls.decrementAndGet();
              admittedBytes.addAndGet(-call.weight);
              call.complete(context.codec());
            },
            () -> linger(context.pause()));
  }

  int size() {
    return admittedCalls.get();
  }

  /** Admits the call, or throws {@link NotAppliedException}. */
  void add(Call call) {
    boolean wake;
    synchronized (this) {
      if (closedBecause != null) {
        throw new NotAppliedException(closedBecause);
      }
      if (admittedCalls.get() >= tuning.maxPendingCalls()) {
        throw overloaded(tuning.maxPendingCalls() + " calls (synod.max-pending-calls)");
      }
      if (admittedBytes.get() + call.weight > tuning.maxPendingBytes()) {
        throw overloaded(tuning.maxPendingBytes() + " bytes (synod.max-pending-size)");
      }
      admittedCalls.incrementAndGet();
      admittedBytes.addAndGet(call.weight);
      queue.add(call);
      queuedBytes += call.weight;
      noteDeadline(call);
      wake = shouldWake();
    }
    if (wake) {
      wakeCaller.run();
    }
  }

  synchronized boolean hasQueued() {
    return !queue.isEmpty();
  }

  synchronized @Nullable Taken take() {
    if (!isBatchDue()) {
      callerWoken = false;
      return null;
    }
    var calls = new ArrayList<Call>();
    var commands = new ArrayList<Command>();
    long bytes = Batch.HEADER_BYTES;
    while (!queue.isEmpty()
        && (calls.isEmpty() || bytes + queue.getFirst().weight <= tuning.maxBatchBytes())) {
      Call call = queue.removeFirst();
      calls.add(call);
      commands.add(call.command);
      bytes += call.weight;
      queuedBytes -= call.weight;
    }
    expectedCalls = 0;
    flights.put(nextSequence, new SentBatch(nextSequence, calls));
    return new Taken(nextSequence++, flights.firstKey(), commands);
  }

  /** The caller cannot send yet, and wants to hear of the next call all the same. */
  synchronized void keepWaking() {
    callerWoken = false;
  }

  synchronized boolean isInFlight(long sequence) {
    return flights.containsKey(sequence);
  }

  /** Whether the batch is unanswered, though nobody waits for it any more. */
  synchronized boolean isAbandoned(long sequence) {
    SentBatch flight = flights.get(sequence);
    return flight != null && flight.isSettled();
  }

  void settle(Replies replies) {
    finish(
        replies.caller(),
        replies.sequence(),
        flight -> {
          int index = replies.first();
          for (Outcome outcome : replies.outcomes()) {
            flight.settle(index++, outcome, callbacks);
          }
        });
  }

  void giveUp(long sender, long sequence, String reason) {
    finish(sender, sequence, flight -> flight.settleIf(call -> true, unknown(reason), callbacks));
  }

  private void finish(long sender, long sequence, Consumer<SentBatch> settlement) {
    update(
        () -> {
          SentBatch flight = sender == caller ? flights.get(sequence) : null;
          if (flight != null) {
            obstacle = "";
            settlement.accept(flight);
            if (flight.isSettled()) {
              flights.remove(sequence);
              expectedCalls = Math.max(expectedCalls, queue.size()) + flight.size();
            }
          }
        });
  }

  /** Holds the next batch back while it grows, or a burst would go as one call and the rest. */
  private void linger(Runnable pause) {
    int before = -1;
    for (int pauses = 0; pauses < MAX_PAUSES; pauses++) {
      int queued = queuedIfExpectingMore();
      if (queued <= before) {
        break;
      }
      before = queued;
      pause.run();
    }
    update(() -> expectedCalls = 0);
  }

  private synchronized int queuedIfExpectingMore() {
    return expectedCalls > Math.max(1, queue.size()) && flights.isEmpty() ? queue.size() : -1;
  }

  /** Makes a change under the lock, and then wakes whoever has work as a result. */
  private void update(Runnable change) {
    boolean wake;
    synchronized (this) {
      change.run();
      wake = shouldWake();
    }
    callbacks.start();
    if (wake) {
      wakeCaller.run();
    }
  }

  /** Starts afresh under another caller id. What was sent under the old one is given up. */
  void restart(long newCaller, String reason) {
    update(
        () -> {
          flights.values().forEach(f -> f.settleIf(call -> true, unknown(reason), callbacks));
          flights.clear();
          caller = newCaller;
          nextSequence = 1;
        });
  }

  /** Notes why calls are not getting through, for the message of those that time out. */
  synchronized void noteObstacle(String reason) {
    obstacle = ": " + reason;
  }

  /** Called periodically. It also ends a wait for calls that a slow callback is holding up. */
  void expire(long now) {
    callbacks.relieveIfStuck();
    update(
        () -> {
          expectedCalls = 0;
          if (now - earliestDeadline >= 0) {
            failExpired(now);
          }
        });
  }

  private void failExpired(long now) {
    earliestDeadline = now + Long.MAX_VALUE / 2;
    String cause = obstacle.isEmpty() ? ": no majority of voters answered in time" : obstacle;
    fail(call -> isExpired(call, now), "The call to \"" + group + "\" timed out" + cause);
    if (queries) {
      // Commands stay in flight even so: their session has no gaps.
      flights.values().removeIf(SentBatch::isSettled);
    }
  }

  void close(String reason) {
    update(
        () -> {
          closedBecause = reason;
          fail(call -> true, reason);
        });
  }

  private void fail(Predicate<Call> condition, String reason) {
    var neverSent = new Failed(Kind.NOT_APPLIED, reason);
    for (int left = queue.size(); left > 0; left--) {
      Call call = queue.removeFirst();
      if (condition.test(call)) {
        queuedBytes -= call.weight;
        callbacks.add(call.settle(neverSent));
      } else {
        queue.add(call);
      }
    }
    flights.values().forEach(flight -> flight.settleIf(condition, unknown(reason), callbacks));
  }

  private boolean isExpired(Call call, long now) {
    if (now - call.deadline >= 0) {
      return true;
    }
    noteDeadline(call);
    return false;
  }

  private void noteDeadline(Call call) {
    if (call.deadline - earliestDeadline < 0) {
      earliestDeadline = call.deadline;
    }
  }

  private Failed unknown(String reason) {
    return new Failed(queries ? Kind.NOT_APPLIED : Kind.UNKNOWN, reason);
  }

  private boolean shouldWake() {
    boolean wake = !callerWoken && isBatchDue();
    callerWoken |= wake;
    return wake;
  }

  private boolean isBatchDue() {
    if (flights.isEmpty()) {
      return isBatchFull() || queue.size() >= Math.max(1, expectedCalls);
    }
    return isBatchFull() && nextSequence - flights.firstKey() < tuning.batchesInFlight();
  }

  private boolean isBatchFull() {
    return queuedBytes >= tuning.maxBatchBytes();
  }

  private NotAppliedException overloaded(String limit) {
    return new NotAppliedException("\"" + group + "\" is at its limit of " + limit + " pending");
  }
}
