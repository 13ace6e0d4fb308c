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
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;

/**
 * Compares progress with the peers, asks for missed decisions a page at a time, and serves them.
 */
public final class CatchUp {
  /** A late report can make two processes seem level, so even those compare now and then. */
  private static final int ROUNDS_BETWEEN_REMINDERS = 10;

  public sealed interface Input
      permits Indicated,
          Noticed,
          Compacted,
          Members,
          Transferring,
          CompareDue,
          PageRequests.TimedOut,
          PageRequests.Ended,
          CatchUpMessage {}

  public record Indicated(Indication indication) implements Input {}

  public record Noticed(Notice notice) implements Input {}

  /** A durable snapshot of that size covers the slots up to this one. */
  public record Compacted(long slot, long bytes, RunningHash history) implements Input {}

  /** What the transfer of snapshots is doing. */
  public sealed interface Transferring extends Input {}

  /** That peer has got further with this node's snapshot of that slot. */
  public record Serving(ProcessId peer, long slot) implements Transferring {}

  public record Fetching(ProcessId source, long slot) implements Transferring {}

  public record FetchFailed() implements Transferring {}

  /** The processes to compare with: the voters, and those about to become one. */
  public record Members(List<ProcessId> members) implements Input {}

  private record CompareDue() implements Input {}

  /**
   * Those whom it tells.
   *
   * @param fetchSnapshot gets a snapshot from that peer, beyond that slot
   * @param progress is told after each change
   * @param caughtUp is told when this log comes level with its peers, or falls behind
   * @param backlogs the bytes that all groups of this node keep for peers beyond their logs
   * @param forked is told of a peer whose log differs, at or before that slot
   */
  public record Neighbours(
      FairLossLink link,
      ActorRef<Replicator.Input> replicator,
      BiConsumer<ProcessId, Long> fetchSnapshot,
      Consumer<LogProgress> progress,
      Consumer<Boolean> caughtUp,
      AtomicLong backlogs,
      BiConsumer<ProcessId, Long> forked) {}

  private final TimerScheduler<Input> timers;
  private final ProcessId self;
  private final Tuning tuning;
  private final LongSupplier clock;
  private final Neighbours neighbours;

  /** The latest chosen values, up to {@code progress.decided()}. */
  private final List<Value> values = new ArrayList<>();

  private final Backlog backlog;
  private final PageRequests requests;

  /** No peer that was asked keeps the slots up to this one. */
  private long forgotten;

  private final RunningHashes histories =
      new RunningHashes(slot -> values.get((int) (slot - floor() - 1)));

  private LogProgress progress = LogProgress.NONE;
  private List<ProcessId> members = List.of();
  private boolean recovered;
  private boolean caughtUp;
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
    backlog = new Backlog(neighbours.backlogs(), tuning.callMemoryBytes());
    requests =
        new PageRequests(timers, tuning, clock, this::askForPage, () -> tellHowFarBehind(false));
  }

  private Behavior<Input> behavior() {
    return Behaviors.receive(Input.class)
        .onMessage(Indicated.class, indicated -> uponIndication(indicated.indication()))
        // A log that is still being read would seem shorter than it is.
        .onMessage(CatchUpMessage.class, early -> !recovered, early -> Behaviors.same())
        .onMessage(Progress.class, this::uponProgress)
        .onMessage(AskDecided.class, this::uponAskDecided)
        .onMessage(CatchUpMessage.AskAhead.class, this::uponAskAhead)
        .onMessage(Forgotten.class, this::uponForgotten)
        .onMessage(CatchUpMessage.Behind.class, this::uponBehind)
        .onMessage(Noticed.class, noticed -> uponNotice(noticed.notice()))
        .onMessage(Compacted.class, this::uponCompacted)
        .onMessage(Transferring.class, this::uponTransferring)
        .onMessage(Members.class, this::uponMembers)
        .onMessage(CompareDue.class, this::uponCompareDue)
        .onMessage(
            PageRequests.TimedOut.class,
            timeout -> run(() -> requests.uponTimedOut(progress.decided())))
        .onMessage(PageRequests.Ended.class, ended -> run(requests::end))
        .onSignal(PostStop.class, stop -> run(backlog::clear))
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

  private Behavior<Input> uponCompacted(Compacted compacted) {
    // On a link that is faster than the writes, they add less than the snapshot while it travels.
    // Behind a small one, a log that is cut many times a second must not outrun its first pages.
    long limit = Math.max(2 * compacted.bytes(), 4 * tuning.snapshotAfterBytes());
    backlog.add(floor(), valuesThrough(compacted.slot()), limit);
    // It may be a peer's, which was fetched for some other reason than a gap.
    if (recovered && compacted.slot() > floor()) {
      hasForked(ProcessId.NOBODY, compacted.slot(), compacted.history());
    }
    histories.beginAt(compacted.slot(), compacted.history());
    dropThrough(compacted.slot());
    requests.uponSnapshotStored(progress.decided());
    return Behaviors.same();
  }

  private Behavior<Input> uponTransferring(Transferring news) {
    if (news instanceof Serving serving) {
      backlog.keepFor(serving.peer(), serving.slot());
    } else if (news instanceof FetchFailed) {
      requests.uponFetchFailed();
    } else if (news instanceof Fetching fetching
        && Math.min(forgotten, fetching.slot()) > progress.decided()) {
      requests.uponFetching(fetching.source());
    }
    return Behaviors.same();
  }

  private List<Value> valuesThrough(long slot) {
    return values.subList(0, (int) Math.max(0, Math.min(slot - floor(), values.size())));
  }

  private Behavior<Input> dropThrough(long slot) {
    valuesThrough(slot).clear();
    return slot > progress.decided() ? update(progress.advanced(slot, clock)) : Behaviors.same();
  }

  private Behavior<Input> uponMembers(Members latest) {
    members = latest.members();
    compare(false);
    return update(progress);
  }

  private Behavior<Input> uponCompareDue(CompareDue due) {
    compare(++rounds % ROUNDS_BETWEEN_REMINDERS == 0);
    backlog.uponRound();
    if (requests.isFarBehind()) {
      tellHowFarBehind(true);
    }
    return Behaviors.same();
  }

  /** The end of every way is told, since a leader that missed it once would push nothing more. */
  private void tellHowFarBehind(boolean far) {
    members.stream()
        .filter(peer -> !peer.equals(self))
        .forEach(peer -> neighbours.link().send(peer, new CatchUpMessage.Behind(self, far)));
  }

  private Behavior<Input> uponBehind(CatchUpMessage.Behind behind) {
    neighbours.replicator().tell(new Replicator.Spare(behind.sender(), behind.far()));
    if (!behind.far()) {
      backlog.release(behind.sender());
    }
    return Behaviors.same();
  }

  /** Skips the peers that are known to be level, so that an idle group sends less. */
  private void compare(boolean remind) {
    for (ProcessId peer : members) {
      boolean unsure = !progress.isLevelWith(peer);
      if (recovered && (unsure || remind) && !peer.equals(self)) {
        neighbours.link().send(peer, progressAt(progress.decided(), unsure));
      }
    }
  }

  private Progress progressAt(long slot, boolean unsure) {
    return new Progress(self, slot, unsure, historyAt(slot).orElse(RunningHash.NONE).hash());
  }

  /** Of two logs the longer compares, unless it has been cut beyond the end of the shorter. */
  private Behavior<Input> uponProgress(Progress theirs) {
    if (theirs.hash() != 0
        && historyAt(theirs.decided()).filter(own -> own.hash() != theirs.hash()).isPresent()) {
      neighbours.forked().accept(theirs.sender(), theirs.decided());
      return Behaviors.same();
    }
    neighbours.replicator().tell(new Replicator.Reached(theirs.sender(), theirs.decided()));
    if (theirs.decided() > progress.decided()) {
      ask(theirs.sender(), progress.decided());
    } else {
      requests.uponLevelWith(theirs.sender());
      if (theirs.unsure()) {
        neighbours.link().send(theirs.sender(), progressAt(progress.decided(), false));
      }
    }
    return update(progress.reported(theirs.sender(), theirs.decided(), clock.getAsLong()));
  }

  private Behavior<Input> uponNotice(Notice notice) {
    if (notice instanceof Notice.Missing missing) {
      ask(missing.peer(), Math.max(missing.after(), progress.decided()));
    } else if (notice instanceof Notice.Learned learned) {
      requests.uponLearned(learned.through());
      // This reopens a leader's window.
      neighbours.link().send(learned.peer(), progressAt(learned.through(), false));
    }
    return Behaviors.same();
  }

  private void ask(ProcessId peer, long after) {
    if (!peer.equals(self)) {
      requests.ask(peer, after);
    }
  }

  private void askForPage(ProcessId peer, long after, int skippedPages) {
    neighbours
        .link()
        .send(
            peer,
            skippedPages == 0
                ? new AskDecided(self, after)
                : new CatchUpMessage.AskAhead(self, after, skippedPages));
  }

  private Behavior<Input> uponAskDecided(AskDecided ask) {
    neighbours.replicator().tell(new Replicator.Reached(ask.sender(), ask.after()));
    List<Value> page = pageAfter(ask.after());
    if (!page.isEmpty()) {
      neighbours.link().send(ask.sender(), new Learn(self, ask.after(), page, progress.decided()));
      backlog.keepFor(ask.sender(), ask.after());
    } else if (ask.after() < floor()) {
      historyAt(floor())
          .ifPresent(
              history ->
                  neighbours.link().send(ask.sender(), new Forgotten(self, floor(), history)));
    }
    return Behaviors.same();
  }

  private Behavior<Input> uponAskAhead(CatchUpMessage.AskAhead ask) {
    long after = ask.after();
    for (int left = Math.min(ask.pages(), PageRequests.MAX_PAGES_UNDER_WAY); left > 0; left--) {
      after += pageAfter(after).size();
    }
    List<Value> page = pageAfter(after);
    if (!page.isEmpty()) {
      // A page that says it ends the log may overtake the others, so this one says nothing.
      long decided = after + page.size() < progress.decided() ? progress.decided() : 0;
      neighbours.link().send(ask.sender(), new Learn(self, after, page, decided));
      backlog.keepFor(ask.sender(), ask.after());
    }
    return Behaviors.same();
  }

  /** As many values as fit in one message, and at least one if this process has the first. */
  private List<Value> pageAfter(long after) {
    var page = new ArrayList<Value>();
    long bytes = 0;
    for (long slot = after + 1; slot <= progress.decided(); slot++) {
      Value value = slot > floor() ? values.get((int) (slot - floor() - 1)) : backlog.valueOf(slot);
      bytes += value == null ? 0 : value.weight();
      if (value == null || (bytes > tuning.maxBatchBytes() && !page.isEmpty())) {
        break;
      }
      page.add(value);
    }
    return List.copyOf(page);
  }

  private Behavior<Input> uponForgotten(Forgotten answer) {
    // The snapshot would take the place of this log, and of any sign that it differed.
    if (answer.floor() > progress.decided()
        && historyAt(progress.decided()).isPresent()
        && !hasForked(answer.sender(), answer.floor(), answer.history())
        && requests.heeds(answer.sender())) {
      forgotten = answer.floor();
      neighbours.fetchSnapshot().accept(answer.sender(), progress.decided());
    }
    return Behaviors.same();
  }

  private static Behavior<Input> run(Runnable step) {
    step.run();
    return Behaviors.same();
  }

  private boolean hasForked(ProcessId peer, long slot, RunningHash theirs) {
    long common = Math.min(slot, progress.decided());
    boolean forked = historyAt(common).filter(own -> own.departsFrom(theirs, common)).isPresent();
    if (forked) {
      neighbours.forked().accept(peer, common);
    }
    return forked;
  }

  private Optional<RunningHash> historyAt(long slot) {
    return histories.at(slot, floor(), progress.decided());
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
