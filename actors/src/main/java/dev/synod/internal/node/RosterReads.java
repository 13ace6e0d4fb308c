package dev.synod.internal.node;

import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.RosterMachine.Change;
import dev.synod.internal.membership.RosterMachine.ReadVersion;
import dev.synod.machine.MachineRef;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;
import org.jspecify.annotations.Nullable;

/**
 * Reads the roster afresh: it asks a majority for the version, and waits until this node has
 * adopted that one. Reads that come while a question is open share the next.
 */
final class RosterReads {
  /** The first is short, so that calls which wait for the roster can soon be told why. */
  private static final Duration FIRST_TIMEOUT = Duration.ofMillis(500);

  private static final Duration MAX_TIMEOUT = Duration.ofSeconds(8);

  sealed interface Input {}

  /** It is tried until the result is complete, which the asker may make it to give up. */
  record Read(CompletableFuture<Roster> result) implements Input {}

  record RosterChanged() implements Input {}

  private record Answered(List<Read> reads, @Nullable Long version, @Nullable Throwable failure)
      implements Input {}

  private record Retry() implements Input {}

  private final ActorContext<Input> context;
  private final TimerScheduler<Input> timers;
  private final NodeContext node;
  private final Runnable fetchRoster;
  private final MachineRef<Change, Long> rosterMachine;
  private final List<Read> unasked = new ArrayList<>();
  private final NavigableMap<Long, List<Read>> byVersion = new TreeMap<>();
  private Duration timeout = FIRST_TIMEOUT;
  private boolean asking;

  static Behavior<Input> create(NodeContext node, Runnable fetchRoster) {
    return Behaviors.setup(
        context ->
            Behaviors.withTimers(
                timers -> {
                  var reads = new RosterReads(context, timers, node, fetchRoster);
                  return Behaviors.receive(Input.class)
                      .onMessage(Read.class, reads::uponRead)
                      .onMessage(Answered.class, reads::uponAnswered)
                      .onMessage(RosterChanged.class, changed -> reads.completeReached())
                      .onMessage(Retry.class, reads::uponRetry)
                      .build();
                }));
  }

  private RosterReads(
      ActorContext<Input> context,
      TimerScheduler<Input> timers,
      NodeContext node,
      Runnable fetchRoster) {
    this.context = context;
    this.timers = timers;
    this.node = node;
    this.fetchRoster = fetchRoster;
    rosterMachine = node.groups().named(Roster.ROSTER_GROUP).ref();
  }

  private Behavior<Input> uponRead(Read read) {
    unasked.add(read);
    ask();
    return Behaviors.same();
  }

  private void ask() {
    if (asking || unasked.isEmpty()) {
      return;
    }
    asking = true;
    List<Read> reads = List.copyOf(unasked);
    unasked.clear();
    context.pipeToSelf(
        rosterMachine.query(new ReadVersion(), timeout),
        (version, failure) -> new Answered(reads, version, failure));
  }

  private Behavior<Input> uponAnswered(Answered answered) {
    asking = false;
    Long version = answered.version();
    node.groups().rosterTrouble =
        Optional.ofNullable(answered.failure()).map(Throwable::getMessage);
    if (version == null) {
      timeout = Collections.min(List.of(timeout.multipliedBy(2), MAX_TIMEOUT));
      unasked.addAll(0, answered.reads());
      unasked.removeIf(read -> read.result().isDone());
      retryLater();
      return Behaviors.same();
    }
    timeout = FIRST_TIMEOUT;
    byVersion.computeIfAbsent(version, unused -> new ArrayList<>()).addAll(answered.reads());
    if (version > node.groups().rosterVersion()) {
      // A member is about to hear of it from its own replica.
      if (!node.peers().view().keepsLogs()) {
        fetchRoster.run();
      }
      retryLater();
    }
    ask();
    return completeReached();
  }

  private Behavior<Input> completeReached() {
    node.groups()
        .roster()
        .ifPresent(
            roster -> {
              Collection<List<Read>> reached = byVersion.headMap(roster.version(), true).values();
              reached.forEach(reads -> reads.forEach(read -> read.result().complete(roster)));
              reached.clear();
            });
    return Behaviors.same();
  }

  private Behavior<Input> uponRetry(Retry retry) {
    ask();
    if (!byVersion.isEmpty()) {
      byVersion.values().forEach(reads -> reads.removeIf(read -> read.result().isDone()));
      fetchRoster.run();
      retryLater();
    }
    return Behaviors.same();
  }

  private void retryLater() {
    if (!timers.isTimerActive(new Retry())) {
      timers.startSingleTimer(new Retry(), node.tuning().retransmitAfter());
    }
  }
}
