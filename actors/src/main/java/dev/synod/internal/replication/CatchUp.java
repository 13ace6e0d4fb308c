package dev.synod.internal.replication;

import dev.synod.internal.Tuning;
import dev.synod.internal.replication.CatchUpMessage.AskDecided;
import dev.synod.internal.replication.CatchUpMessage.Forgotten;
import dev.synod.internal.replication.CatchUpMessage.Progress;
import dev.synod.paxos.FairLossLink;
import dev.synod.paxos.Indication;
import dev.synod.paxos.LoggedEpochConsensus.Learn;
import dev.synod.paxos.Notice;
import dev.synod.paxos.ProcessId;
import dev.synod.paxos.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;

/**
 * Compares progress with the peers, asks for missed decisions a page at a time, and serves them.
 */
public final class CatchUp {
  /** A late report can make two processes seem level, so even those compare now and then. */
  private static final int ROUNDS_BETWEEN_REMINDERS = 10;

  public sealed interface Input
      permits Indicated, Noticed, Compacted, Members, CompareDue, AskTimedOut, CatchUpMessage {}

  public record Indicated(Indication indication) implements Input {}

  public record Noticed(Notice notice) implements Input {}

  /** A durable snapshot covers the slots up to this one. */
  public record Compacted(long slot) implements Input {}

  /** The processes to compare with: the voters, and those about to become one. */
  public record Members(List<ProcessId> members) implements Input {}

  private record CompareDue() implements Input {}

  private record AskTimedOut() implements Input {}

  /**
   * Those whom it tells.
   *
   * @param fetchSnapshot gets a snapshot from that peer, beyond that slot
   * @param progress is told after each change
   * @param caughtUp is told when this log comes level with its peers, or falls behind
   */
  public record Neighbours(
      FairLossLink link,
      ActorRef<Replicator.Input> replicator,
      BiConsumer<ProcessId, Long> fetchSnapshot,
      Consumer<LogProgress> progress,
      Consumer<Boolean> caughtUp) {}

  private final TimerScheduler<Input> timers;
  private final ProcessId self;
  private final Tuning tuning;
  private final LongSupplier clock;
  private final Neighbours neighbours;

  /** The latest chosen values, up to {@code progress.decided()}. */
  private final List<Value> values = new ArrayList<>();

  private LogProgress progress = LogProgress.NONE;
  private List<ProcessId> members = List.of();
  private boolean recovered;
  private boolean caughtUp;
  private long askedAfter;
  private long rounds;

  public static Behavior<Input> create(
      ProcessId self, Tuning tuning, LongSupplier clock, Neighbours neighbours) {
    return Behaviors.withTimers(
        timers -> new CatchUp(timers, self, tuning, clock, neighbours).behavior());
  }

  private CatchUp(
      TimerScheduler<Input> timers,
      ProcessId self,
      Tuning tuning,
      LongSupplier clock,
      Neighbours neighbours) {
    this.timers = timers;
    this.self = self;
    this.tuning = tuning;
    this.clock = clock;
    this.neighbours = neighbours;
  }

  private Behavior<Input> behavior() {
    return Behaviors.receive(Input.class)
        .onMessage(Indicated.class, indicated -> uponIndication(indicated.indication()))
        // A log that is still being read would seem shorter than it is.
        .onMessage(CatchUpMessage.class, early -> !recovered, early -> Behaviors.same())
        .onMessage(Progress.class, this::uponProgress)
        .onMessage(AskDecided.class, this::uponAskDecided)
        .onMessage(Forgotten.class, this::uponForgotten)
        .onMessage(Noticed.class, noticed -> uponNotice(noticed.notice()))
        .onMessage(Compacted.class, compacted -> dropThrough(compacted.slot()))
        .onMessage(Members.class, this::uponMembers)
        .onMessage(CompareDue.class, this::uponCompareDue)
        .onMessage(AskTimedOut.class, timeout -> Behaviors.same())
        .build();
  }

  private Behavior<Input> uponIndication(Indication indication) {
    if (indication instanceof Indication.Chosen chosen && chosen.slot() > progress.decided()) {
      if (chosen.slot() > progress.decided() + 1) {
        values.clear();
      }
      values.add(chosen.value());
      return update(progress.advanced(chosen.slot(), clock));
    }
    if (indication instanceof Indication.Recovered recovery) {
      recovered = true;
      timers.startTimerWithFixedDelay(new CompareDue(), tuning.progressInterval());
      dropThrough(recovery.floor());
      compare(false);
    }
    return Behaviors.same();
  }

  private Behavior<Input> dropThrough(long slot) {
    values.subList(0, (int) Math.max(0, Math.min(slot - floor(), values.size()))).clear();
    return slot > progress.decided() ? update(progress.advanced(slot, clock)) : Behaviors.same();
  }

  private Behavior<Input> uponMembers(Members latest) {
    members = latest.members();
    compare(false);
    return update(progress);
  }

  private Behavior<Input> uponCompareDue(CompareDue due) {
    compare(++rounds % ROUNDS_BETWEEN_REMINDERS == 0);
    return Behaviors.same();
  }

  /** Skips the peers that are known to be level, so that an idle group sends less. */
  private void compare(boolean remind) {
    for (ProcessId peer : members) {
      boolean unsure = !progress.isLevelWith(peer);
      if (recovered && (unsure || remind) && !peer.equals(self)) {
        neighbours.link().send(peer, new Progress(self, progress.decided(), unsure));
      }
    }
  }

  private Behavior<Input> uponProgress(Progress theirs) {
    neighbours.replicator().tell(new Replicator.Reached(theirs.sender(), theirs.decided()));
    if (theirs.decided() > progress.decided()) {
      ask(theirs.sender(), progress.decided());
    } else if (theirs.unsure()) {
      neighbours.link().send(theirs.sender(), new Progress(self, progress.decided(), false));
    }
    return update(progress.reported(theirs.sender(), theirs.decided(), clock.getAsLong()));
  }

  private Behavior<Input> uponNotice(Notice notice) {
    if (notice instanceof Notice.Missing missing) {
      ask(missing.peer(), Math.max(missing.after(), progress.decided()));
    } else if (notice instanceof Notice.Learned learned) {
      if (learned.through() > askedAfter) {
        timers.cancel(new AskTimedOut());
      }
      // This reopens a leader's window.
      neighbours.link().send(learned.peer(), new Progress(self, learned.through(), false));
    }
    return Behaviors.same();
  }

  /** Asks, unless an answer is still due. If none comes, the next sign of a gap asks again. */
  private void ask(ProcessId peer, long after) {
    if (!peer.equals(self) && !timers.isTimerActive(new AskTimedOut())) {
      timers.startSingleTimer(new AskTimedOut(), tuning.retransmitAfter());
      askedAfter = after;
      neighbours.link().send(peer, new AskDecided(self, after));
    }
  }

  private Behavior<Input> uponAskDecided(AskDecided ask) {
    neighbours.replicator().tell(new Replicator.Reached(ask.sender(), ask.after()));
    if (ask.after() < floor()) {
      neighbours.link().send(ask.sender(), new Forgotten(self, floor()));
    } else if (ask.after() < progress.decided()) {
      neighbours
          .link()
          .send(
              ask.sender(),
              new Learn(self, ask.after(), pageAfter(ask.after()), progress.decided()));
    }
    return Behaviors.same();
  }

  /** As many values as fit in one message, and at least one. */
  private List<Value> pageAfter(long slot) {
    int first = (int) (slot - floor());
    int end = first + 1;
    for (long bytes = values.get(first).weight(); end < values.size(); end++) {
      bytes += values.get(end).weight();
      if (bytes > tuning.maxBatchBytes()) {
        break;
      }
    }
    return List.copyOf(values.subList(first, end));
  }

  private Behavior<Input> uponForgotten(Forgotten forgotten) {
    if (forgotten.floor() > progress.decided()) {
      neighbours.fetchSnapshot().accept(forgotten.sender(), progress.decided());
    }
    return Behaviors.same();
  }

  private long floor() {
    return progress.decided() - values.size();
  }

  private Behavior<Input> update(LogProgress latest) {
    progress = latest;
    neighbours.progress().accept(latest);
    if (caughtUp != latest.isCaughtUpWith(members)) {
      caughtUp = !caughtUp;
      neighbours.caughtUp().accept(caughtUp);
    }
    return Behaviors.same();
  }
}
