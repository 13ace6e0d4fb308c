package dev.synod.internal.client;

import dev.synod.internal.Tuning;
import dev.synod.internal.protocol.Answer;
import dev.synod.internal.protocol.Answer.Declined;
import dev.synod.internal.protocol.Answer.Expired;
import dev.synod.internal.protocol.Answer.Opened;
import dev.synod.internal.protocol.Answer.Skipped;
import dev.synod.internal.protocol.Batch;
import java.time.Duration;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.AbstractBehavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;

/**
 * Sends one node's pending calls as numbered batches, and repeats each until it is answered. A
 * replica applies a session's batches once each and in order, so repeating is always safe.
 */
final class Caller extends AbstractBehavior<Caller.Input> {
  private static final long NO_SESSION = 0;

  sealed interface Input {}

  /** A batch is due. */
  record Wake() implements Input {}

  record LeaderChanged() implements Input {}

  record Answered(Answer answer) implements Input {}

  private record Timeout(long oldest, Duration delay, Duration silence) implements Input {}

  private final TimerScheduler<Input> timers;
  private final CallContext calls;
  private final CallQueue pending;
  private final boolean queries;
  private final Route route;
  private final NavigableMap<Long, Batch> unanswered = new TreeMap<>();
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
    route = new Route(replicas, calls.clock());
  }

  @Override
  public Receive<Input> createReceive() {
    return newReceiveBuilder()
        .onMessage(Wake.class, wake -> sendWhatIsDue())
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

  private Behavior<Input> sendWhatIsDue() {
    if (session == NO_SESSION) {
      pending.keepWaking();
      if (unanswered.isEmpty() && pending.hasQueued()) {
        Tuning tuning = calls.tuning();
        send(
            Batch.opening(
                caller, new Batch.Limits(tuning.sessionsKept(), tuning.requestIdsKept())));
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
    unanswered.put(batch.sequence(), batch);
    if (!timers.isTimerActive(Timeout.class)) {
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
    if (unanswered.firstKey() != timeout.oldest()) {
      if (route.update()) {
        resend();
      }
      awaitAfresh();
      return this;
    }
    Duration silence = timeout.silence().plus(timeout.delay());
    if (silence.compareTo(patience()) >= 0) {
      route.avoidTarget();
    }
    boolean moved = route.update();
    resend();
    if (moved) {
      awaitAfresh();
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
    route.update();
    resend();
    return this;
  }

  private Behavior<Input> uponAnswer(Answer answer) {
    if (answer.caller() != caller) {
      return this;
    }
    if (answer instanceof Opened opened && session == NO_SESSION) {
      session = opened.session();
      unanswered.clear();
      return sendWhatIsDue();
    }
    if (answer instanceof Expired) {
      return restart("The machine forgot this node's session; see synod.sessions-kept");
    }
    // A replica that was given up goes on answering each batch that it had been sent.
    if (!route.leadsTo(answer.sender())) {
      return this;
    }
    if (answer instanceof Declined declined) {
      pending.noteObstacle(declined.reason());
      tryElsewhere();
    }
    if (answer instanceof Skipped skipped && pending.isInFlight(skipped.sequence())) {
      if (pending.isAbandoned(skipped.sequence()) || !tryElsewhere()) {
        pending.giveUp(caller, skipped.sequence(), "Applied, but no replica has kept the reply");
      }
    }
    return this;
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
    // A command that has timed out should not take effect long after. Its number is still owed.
    unanswered.replaceAll(
        (sequence, batch) ->
            pending.isAbandoned(sequence)
                ? Batch.of(caller, session, sequence, batch.settled(), List.of())
                : batch);
    unanswered.values().forEach(batch -> route.send(batch, true));
  }

  private void forgetAnswered() {
    unanswered
        .values()
        .removeIf(
            batch ->
                batch.opensSession()
                    ? !pending.hasQueued()
                    : !pending.isInFlight(batch.sequence()));
  }

  private void awaitAfresh() {
    await(calls.tuning().retransmitAfter(), Duration.ZERO);
  }

  private void await(Duration delay, Duration silence) {
    if (!unanswered.isEmpty()) {
      var timeout = new Timeout(unanswered.firstKey(), delay, silence);
      timers.startSingleTimer(Timeout.class, timeout, delay);
    }
  }
}
