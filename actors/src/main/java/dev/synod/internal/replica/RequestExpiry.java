package dev.synod.internal.replica;

import dev.synod.internal.client.CallMemory;
import dev.synod.internal.replica.RequestControl.Expire;
import dev.synod.internal.replica.RequestControl.Full;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/**
 * Tells all replicas what this one's clock and memory say about the {@link RequestTable}. It sees
 * an id no sooner than the log decided it, so whichever replica first finds the id old is right.
 */
final class RequestExpiry {
  /** Ids expire in this many steps for each retention, and are kept one step longer. */
  private static final int STEPS = 8;

  /** The ids below {@code end} were all applied by {@code last}. */
  private record Step(long began, long last, long end) {}

  private final ReplicaHost host;
  private final RequestTable table;
  private final long retention;
  private final Deque<Step> steps = new ArrayDeque<>();
  private final Map<String, Long> fullSince = new HashMap<>();
  private long awaitedExpiry;
  private long nextExpiryAt;
  private long nextReportAt;
  private long reportedBytes = -1;

  RequestExpiry(ReplicaHost host, RequestTable table) {
    this.host = host;
    this.table = table;
    retention = host.tuning().requestIdRetention().toNanos();
    nextReportAt = host.calls().clock().getAsLong();
  }

  void heard(RequestControl control) {
    if (control instanceof Full report) {
      fullSince.remove(report.voter());
    }
  }

  /** Follows each slot that used a request id, or held a {@link RequestControl}. */
  void review() {
    long now = host.calls().clock().getAsLong();
    long bytes = table.ids().heapBytes();
    CallMemory memory = host.calls().memory();
    if (Math.abs(bytes - reportedBytes) > reportedBytes / 64) {
      reportedBytes = bytes;
      memory.reportRequestIds(host.group(), bytes);
    }
    if (table.expiresByTime()) {
      note(now);
      expire(now);
      if (now - nextReportAt >= 0) {
        report(now, memory, bytes);
      }
    }
  }

  private void note(long now) {
    Step last = steps.peekLast();
    long end = table.ids().end();
    if (last == null || last.end() < end) {
      boolean sameStep = last != null && now - last.began() < retention / STEPS;
      steps.add(new Step(sameStep ? steps.removeLast().began() : now, now, end));
    }
    // Of the steps that are over, the latest speaks for all.
    Step over = null;
    while (!steps.isEmpty() && now - dueAt(steps.getFirst()) >= 0) {
      over = steps.removeFirst();
    }
    if (over != null) {
      steps.addFirst(over);
    }
    steps.removeIf(step -> step.end() <= table.expiredBefore());
  }

  private void expire(long now) {
    int kept = host.tuning().requestIdsKept();
    boolean awaited = awaitedExpiry > table.expiredBefore() && now - nextExpiryAt < 0;
    if (steps.isEmpty() || table.ids().size() < kept || awaited) {
      return;
    }
    Step oldest = steps.getFirst();
    Duration delay = Duration.ofNanos(Math.max(0, dueAt(oldest) - now));
    awaitedExpiry = oldest.end();
    nextExpiryAt = now + delay.plus(host.tuning().progressInterval()).toNanos();
    appendAfter(host, delay, new Expire(oldest.end(), kept));
  }

  /** The extra step covers clocks that run fast, and repeats that are slow to reach the log. */
  private long dueAt(Step step) {
    return step.last() + retention + retention / STEPS;
  }

  private void report(long now, CallMemory memory, long bytes) {
    String self = host.self().name();
    boolean wasFull = table.fullVoters().contains(self);
    boolean full = !memory.requestIds.allows(bytes, wasFull ? bytes / 32 : 0);
    if (full != wasFull) {
      send(now, new Full(self, full));
    }
    // A voter that is full keeps saying so, since one that has gone must not be waited for.
    fullSince.keySet().retainAll(table.fullVoters());
    for (String voter : table.fullVoters()) {
      long silence = now - fullSince.computeIfAbsent(voter, unused -> now);
      if (voter.equals(self) ? full && silence > retention / STEPS : silence > retention) {
        send(now, new Full(voter, voter.equals(self)));
      }
    }
  }

  private void send(long now, Full report) {
    nextReportAt = now + host.tuning().retransmitAfter().toNanos();
    host.appendControl(report);
  }

  /** By a timer, so that a machine which has gone idle gives its memory back too. */
  private static void appendAfter(ReplicaHost host, Duration delay, Expire expire) {
    host.calls()
        .spawn()
        .accept(
            Behaviors.<Expire>withTimers(
                timers -> {
                  timers.startSingleTimer(expire, delay);
                  return Behaviors.receiveMessage(
                      due -> {
                        host.appendControl(due);
                        return Behaviors.stopped();
                      });
                }));
  }
}
