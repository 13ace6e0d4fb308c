package dev.synod.internal.client;

import dev.synod.internal.Tuning;
import dev.synod.internal.protocol.Answer;
import dev.synod.internal.protocol.Answer.Replies;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Command;
import dev.synod.internal.protocol.Fetch;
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

  /** Smaller replies are bounded well enough by the number of pending calls. */
  private static final int COUNTED_REPLY_BYTES = 512;

  /** The next batch, as the caller is to send it. */
  record Taken(long sequence, long settled, List<Command> commands) {}

  private final String group;
  private final boolean queries;
  private final CallContext context;
  private final Tuning tuning;
  private final Callbacks callbacks;
  private final Runnable wakeCaller;
  private final Admission admission;
  private final ReplyWindow window;
  private final Diagnosis diagnosis;

  private final Deque<Call> queue = new ArrayDeque<>();
  private final NavigableMap<Long, SentBatch> flights = new TreeMap<>();
  private long queuedBytes;
  private long caller;
  private long nextSequence = 1;
  private boolean callerWoken;
  private boolean watched;
  private boolean callerRests;

  /** How many calls will be queued once those who were just answered have called again. */
  private int expectedCalls;

  private long earliestDeadline;
  private @Nullable String closedBecause;

  CallQueue(
      String group,
      boolean queries,
      CallContext context,
      Diagnosis diagnosis,
      Runnable wakeCaller) {
    this.group = group;
    this.queries = queries;
    this.context = context;
    this.diagnosis = diagnosis;
    this.wakeCaller = wakeCaller;
    tuning = context.tuning();
    admission = new Admission(group, context);
    window = new ReplyWindow(group, context, wakeCaller);
    earliestDeadline = context.clock().getAsLong();
    callbacks = new Callbacks(context.callbacks(), this::complete, () -> linger(context.pause()));
  }

  int size() {
    return admission.calls();
  }

  /**
   * Admits the call, or throws {@link NotAppliedException}. Returns whether the periodic calls of
   * {@link #expire} have to start.
   */
  boolean add(Call call) {
    boolean wake;
    boolean wasWatched;
    synchronized (this) {
      if (closedBecause != null) {
        throw new NotAppliedException(closedBecause);
      }
      admission.admit(call);
      queue.add(call);
      queuedBytes += call.weight;
      noteDeadline(call);
      wake = shouldWake() || callerRests;
      callerRests = false;
      wasWatched = watched;
      watched = true;
    }
    if (wake) {
      wakeCaller.run();
    }
    return !wasWatched;
  }

  synchronized boolean hasQueued() {
    return !queue.isEmpty();
  }

  synchronized @Nullable Taken take() {
    int count = isBatchDue() ? window.reserve(Math.min(room(), queue.size())) : 0;
    if (count == 0) {
      callerWoken = false;
      return null;
    }
    var calls = new ArrayList<Call>();
    var commands = new ArrayList<Command>();
    long bytes = Batch.HEADER_BYTES;
    while (calls.size() < count
        && (calls.isEmpty() || bytes + queue.getFirst().weight <= tuning.maxBatchBytes())) {
      Call call = queue.removeFirst();
      calls.add(call);
      commands.add(call.command);
      bytes += call.weight;
      queuedBytes -= call.weight;
    }
    expectedCalls = 0;
    ReplyCredit.Claim claim = window.takeClaim();
    long lapses =
        claim == null ? 0 : context.clock().getAsLong() + 2 * tuning.suspectAfter().toNanos();
    flights.put(nextSequence, new SentBatch(nextSequence, calls, this::handOver, claim, lapses));
    return new Taken(nextSequence++, flights.firstKey(), commands);
  }

  /** The caller cannot send yet, and wants to hear of the next call all the same. */
  synchronized void keepWaking() {
    callerWoken = false;
  }

  /** Whether no call waits for an answer. If so, the next call wakes the caller. */
  synchronized boolean restIfIdle() {
    callerRests = queue.isEmpty() && flights.values().stream().allMatch(SentBatch::isSettled);
    return callerRests;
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
            flight.reply(index++, outcome);
          }
        });
  }

  void assemble(Answer.Piece piece) {
    long limit = tuning.maxReplyBytes();
    finish(
        piece.caller(),
        piece.sequence(),
        flight -> {
          if (piece.size() > limit) {
            flight.reply(piece.index(), Failed.tooLarge(queries, "reply", piece.size(), limit));
          } else {
            flight.assemble(piece);
          }
        });
  }

  void requeue(Answer.Postponed postponed) {
    if (queries) {
      finish(
          postponed.caller(),
          postponed.sequence(),
          flight ->
              flight.withdraw(
                  postponed.first(),
                  call -> {
                    queue.addFirst(call);
                    queuedBytes += call.weight;
                  }));
    }
  }

  /** What to ask a replica that has paused in the replies to this batch. */
  synchronized Fetch fetch(long sequence) {
    SentBatch flight = flights.get(sequence);
    var batch = new Batch.Id(caller, sequence);
    return flight == null ? Fetch.nothing(batch) : flight.fetch(batch);
  }

  void giveUp(long sender, long sequence, String reason) {
    finish(sender, sequence, flight -> flight.settleIf(call -> true, unknown(reason)));
  }

  private void finish(long sender, long sequence, Consumer<SentBatch> settlement) {
    update(
        () -> {
          SentBatch flight = sender == caller ? flights.get(sequence) : null;
          if (flight != null) {
            diagnosis.answered();
            settlement.accept(flight);
            if (flight.isSettled()) {
              flights.remove(sequence);
              flight.averageReplyBytes().ifPresent(window::observe);
              expectedCalls = Math.max(expectedCalls, queue.size()) + flight.size();
            }
          }
        });
  }

  /** The window prevents this loss, unless many replies turn out far larger than those before. */
  private void handOver(Call call) {
    // A larger one is on this node, and most likely shares the state.
    long bytes = Math.min(call.replyBytes(), tuning.maxReplyBytes());
    if (bytes >= COUNTED_REPLY_BYTES) {
      if (context.memory().holdUndelivered(bytes)) {
        call.undeliveredBytes = bytes;
      } else {
        call.settle(
            Failed.withoutReply(
                queries,
                "was dropped: too many wait for this node's callbacks (synod.call-memory)"));
      }
    }
    callbacks.add(call);
  }

  private void complete(Call call) {
    admission.release(call);
    if (call.undeliveredBytes > 0) {
      context.memory().releaseUndelivered(call.undeliveredBytes);
    }
    if (call.claim != null) {
      call.claim.release();
    }
    call.complete(context.codec(), queries);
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
      admission.trim();
      if (queue.isEmpty()) {
        window.cancel();
      }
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
          flights.values().forEach(f -> f.settleIf(call -> true, unknown(reason)));
          flights.clear();
          caller = newCaller;
          nextSequence = 1;
        });
  }

  synchronized void noteOpened() {
    diagnosis.answered();
  }

  synchronized void noteDeclined(Answer.Declined declined) {
    diagnosis.declined(declined.sender(), declined.reason());
  }

  /**
   * Called periodically, for as long as it returns true. It also ends a wait for calls that a slow
   * callback is holding up.
   */
  boolean expire(long now) {
    callbacks.relieveIfStuck();
    update(
        () -> {
          expectedCalls = 0;
          diagnosis.tick(now);
          flights.values().forEach(flight -> flight.lapse(now));
          if (now - earliestDeadline >= 0) {
            failExpired(now);
          }
        });
    synchronized (this) {
      watched = size() > 0;
      admission.trim();
      return watched;
    }
  }

  private void failExpired(long now) {
    earliestDeadline = now + Long.MAX_VALUE / 2;
    String cause = diagnosis.cause(now, flights.isEmpty() && (window.isWaiting() || room() == 0));
    fail(call -> isExpired(call, now), "The call to \"" + group + "\" timed out: " + cause);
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
    flights.values().forEach(flight -> flight.settleIf(condition, unknown(reason)));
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
    boolean due =
        flights.isEmpty()
            ? isBatchFull() || queue.size() >= Math.max(1, expectedCalls)
            : isBatchFull() && nextSequence - flights.firstKey() < tuning.batchesInFlight();
    return due && room() > 0;
  }

  private int room() {
    return window.room(size() - queue.size());
  }

  private boolean isBatchFull() {
    return queuedBytes >= tuning.maxBatchBytes();
  }
}
