package dev.synod.internal.client;

import dev.synod.internal.Tuning;
import dev.synod.internal.protocol.Answer;
import dev.synod.internal.protocol.Answer.Declined;
import dev.synod.internal.protocol.Answer.Expired;
import dev.synod.internal.protocol.Answer.Opened;
import dev.synod.internal.protocol.Answer.Skipped;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Fetch;
import dev.synod.paxos.ProcessId;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.AbstractBehavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;
import org.jspecify.annotations.Nullable;

/**
 * Sends one node's pending calls as numbered batches, and repeats each until it is answered. A
 * replica applies a session's batches once each and in order, so repeating is always safe. But each
 * repeat may take a slot, so they get rarer, and end while no call waits.
 */
final class Caller extends AbstractBehavior<Caller.Input> {
  private static final long NO_SESSION = 0;

  /** So often it repeats batches whose calls have all timed out, before it waits for a new call. */
  private static final int IDLE_REPEATS = 3;

  /** It waits at least this fraction of the time for which it has had no answer. */
  private static final int BACK_OFF_DIVISOR = 8;

  sealed interface Input {}

  /** A batch is due. */
  record Wake() implements Input {}

  record LeaderChanged() implements Input {}

  record Answered(Answer answer) implements Input {}

  private record Timeout(long oldest, Duration delay, Duration silence) implements Input {}

  /** A batch that awaits its answer. */
  private static final class Unanswered {
    Batch batch;

    /** Repeating it at each pause would start a second stream of the same replies. */
    @Nullable Fetch lastFetch;

    boolean resentSinceFetch;

    /** The replicas that lack its replies, and when the first said so. */
    final Set<ProcessId> lacking = new HashSet<>();

    long lackingSince;

    Unanswered(Batch batch) {
      this.batch = batch;
    }
  }

  private final TimerScheduler<Input> timers;
  private final CallContext calls;
  private final CallQueue pending;
  private final boolean queries;
  private final Route route;
  private final Replicas replicas;
  private final NavigableMap<Long, Unanswered> unanswered = new TreeMap<>();
  private final Set<ProcessId> decliners = new HashSet<>();
  private long fetches;
  private boolean receiving;
  private long waitingSince;
  private boolean backedOff;
  private int idleTimeouts;
  private long caller;
  private long session;

  static Behavior<Input> create(
      CallContext calls, CallQueue pending, boolean queries, Replicas replicas) {
    return Behaviors.setup(
        context ->
            Behaviors.withTimers(
                timers ->
                    new Caller(context, timers, calls, pending, queries, replicas)
                        .restart("The caller was restarted")));
  }

  private Caller(
      ActorContext<Input> context,
      TimerScheduler<Input> timers,
      CallContext calls,
      CallQueue pending,
      boolean queries,
      Replicas replicas) {
    super(context);
    this.timers = timers;
    this.calls = calls;
    this.pending = pending;
    this.queries = queries;
    this.replicas = replicas;
    route = new Route(replicas, calls.clock());
  }

  @Override
  public Receive<Input> createReceive() {
    return newReceiveBuilder()
        .onMessage(Wake.class, wake -> uponWake())
        .onMessage(Timeout.class, this::uponTimeout)
        .onMessage(LeaderChanged.class, this::uponLeaderChanged)
        .onMessage(Answered.class, answered -> uponAnswer(answered.answer()))
        .build();
  }

  private Behavior<Input> restart(String reason) {
    caller = calls.random().getAsLong();
    session = queries ? Batch.QUERIES : NO_SESSION;
    unanswered.clear();
    pending.restart(caller, reason);
    return sendWhatIsDue();
  }

  private Behavior<Input> uponWake() {
    if (isResting()) {
      // The new call's batch has to follow those that are still owed.
      route.update();
      resend();
      awaitAfresh();
    }
    return sendWhatIsDue();
  }

  private boolean isResting() {
    return idleTimeouts > IDLE_REPEATS;
  }

  private Behavior<Input> sendWhatIsDue() {
    if (session == NO_SESSION) {
      pending.keepWaking();
      if (unanswered.isEmpty() && pending.hasQueued()) {
        var limits = new Batch.Limits(calls.tuning().sessionsKept(), Batch.Limits.BY_TIME);
        send(Batch.opening(caller, limits));
      }
      return this;
    }
    for (var next = pending.take(); next != null; next = pending.take()) {
      unanswered.headMap(next.settled()).clear();
      send(Batch.of(caller, session, next.sequence(), next.settled(), next.commands()));
    }
    return this;
  }

  private void send(Batch batch) {
    unanswered.put(batch.sequence(), new Unanswered(batch));
    if (!timers.isTimerActive(Timeout.class) || (backedOff && unanswered.size() == 1)) {
      route.update();
      awaitAfresh();
    }
    route.send(batch, false);
  }

  private Behavior<Input> uponTimeout(Timeout timeout) {
    forgetAnswered();
    if (unanswered.isEmpty()) {
      return this;
    }
    if (receiving) {
      // Another replica would start the same replies afresh.
      receiving = false;
      awaitAfresh();
      return this;
    }
    if (unanswered.firstKey() != timeout.oldest()) {
      if (route.update()) {
        resend();
      }
      awaitAfresh();
      return this;
    }
    idleTimeouts = pending.restIfIdle() ? idleTimeouts + 1 : 0;
    if (isResting()) {
      return this;
    }
    Duration silence = timeout.silence().plus(timeout.delay());
    if (silence.compareTo(patience()) >= 0) {
      route.avoidTarget();
    }
    boolean moved = route.update();
    resend();
    if (moved) {
      await(calls.tuning().retransmitAfter(), Duration.ZERO);
    } else {
      await(calls.tuning().backOff(timeout.delay()), silence);
    }
    return this;
  }

  /** This node's own replica is not the one that has died, so it gets an election's time. */
  private Duration patience() {
    Tuning tuning = calls.tuning();
    return route.isLocal() ? tuning.suspectAfter() : tuning.retransmitAfter().multipliedBy(3);
  }

  private Behavior<Input> uponLeaderChanged(LeaderChanged changed) {
    route.forgive();
    decliners.clear();
    route.update();
    if (!isResting()) {
      resend();
      if (backedOff) {
        awaitAfresh();
      }
    }
    return this;
  }

  private Behavior<Input> uponAnswer(Answer answer) {
    if (answer.caller() != caller) {
      return this;
    }
    if (answer instanceof Opened opened && session == NO_SESSION) {
      session = opened.session();
      pending.noteOpened();
      unanswered.clear();
      return sendWhatIsDue();
    }
    if (answer instanceof Expired) {
      return restart("The machine forgot this node's session; see synod.sessions-kept");
    }
    if (answer instanceof Answer.Paused paused) {
      uponPaused(paused);
    } else if (answer instanceof Declined declined) {
      pending.noteDeclined(declined);
      decliners.add(declined.sender());
      // A replica that was given up goes on answering each batch that it had been sent.
      if (route.leadsTo(declined.sender())) {
        tryElsewhere();
      }
    } else if (answer instanceof Skipped skipped && route.leadsTo(skipped.sender())) {
      uponSkipped(skipped);
    }
    return this;
  }

  private void uponPaused(Answer.Paused paused) {
    decliners.remove(paused.sender());
    Fetch fetch = pending.fetch(paused.sequence());
    Unanswered sent = unanswered.get(paused.sequence());
    if (sent != null && !fetch.equals(Fetch.nothing(fetch.batch()))) {
      boolean advanced = !fetch.equals(sent.lastFetch);
      if (!route.leadsTo(paused.sender()) || !(advanced || sent.resentSinceFetch)) {
        return;
      }
      receiving |= advanced;
      sent.lastFetch = fetch;
      sent.resentSinceFetch = false;
      sent.lacking.clear();
    }
    String address = replicas.addressOf(paused.sender());
    if (address != null) {
      var id = new Batch.Id(~caller, ++fetches);
      replicas.submit(address, Batch.fetch(id, calls.codec().encode(fetch)), false);
    }
  }

  /** A replica that was merely slow may be the one that holds the replies, so it gets its time. */
  private void uponSkipped(Skipped skipped) {
    Unanswered sent = unanswered.get(skipped.sequence());
    if (sent == null || !pending.isInFlight(skipped.sequence())) {
      return;
    }
    long now = calls.clock().getAsLong();
    if (sent.lacking.isEmpty()) {
      sent.lackingSince = now;
    }
    sent.lacking.add(skipped.sender());
    boolean allLack =
        Stream.concat(sent.lacking.stream(), decliners.stream())
            .map(replicas::addressOf)
            .toList()
            .containsAll(replicas.candidates());
    boolean waitedEnough = now - sent.lackingSince > calls.tuning().replyPatience().toNanos();
    if (pending.isAbandoned(skipped.sequence()) || (!tryElsewhere() && (allLack || waitedEnough))) {
      pending.giveUp(caller, skipped.sequence(), "Applied, but no replica has kept the reply");
    }
  }

  /** Once all have been tried, the next round waits for the timer. */
  private boolean tryElsewhere() {
    if (!route.avoidTarget()) {
      return false;
    }
    route.update();
    resend();
    return true;
  }

  private void resend() {
    forgetAnswered();
    unanswered.forEach(
        (sequence, sent) -> {
          // A command that has timed out should not take effect long after. Its number is still
          // owed.
          if (pending.isAbandoned(sequence)) {
            sent.batch = Batch.of(caller, session, sequence, sent.batch.settled(), List.of());
          }
          sent.resentSinceFetch = true;
          route.send(sent.batch, true);
        });
  }

  private void forgetAnswered() {
    unanswered
        .values()
        .removeIf(
            sent ->
                sent.batch.opensSession()
                    ? !pending.hasQueued()
                    : !pending.isInFlight(sent.batch.sequence()));
  }

  private void awaitAfresh() {
    waitingSince = calls.clock().getAsLong();
    idleTimeouts = 0;
    await(calls.tuning().retransmitAfter(), Duration.ZERO);
  }

  private void await(Duration shortest, Duration silence) {
    if (!unanswered.isEmpty()) {
      long waited = calls.clock().getAsLong() - waitingSince;
      long backOff = Math.min(waited / BACK_OFF_DIVISOR, route.longestWaitNanos());
      backedOff = backOff > shortest.toNanos();
      Duration delay = backedOff ? Duration.ofNanos(backOff) : shortest;
      var timeout = new Timeout(unanswered.firstKey(), delay, silence);
      timers.startSingleTimer(Timeout.class, timeout, delay);
    }
  }
}
