package dev.synod.internal.replication;

import dev.synod.internal.Tuning;
import dev.synod.internal.replication.CatchUp.Input;
import dev.synod.paxos.ProcessId;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.function.LongSupplier;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;
import org.jspecify.annotations.Nullable;

/**
 * Whom a process asks for the next page of decisions, and when. On a slow link every byte that
 * comes twice is time lost, so it waits for a page twice as long as the last one took. On a long
 * way it also asks ahead, so that the link is not idle while a request travels.
 */
final class PageRequests {
  /** No page has come in time. */
  record TimedOut() implements Input {}

  /** The last page left nothing to ask for, or the first has never come. */
  record Ended() implements Input {}

  /** Asks for the page that follows a slot, or for the one that many pages later. */
  interface Asker {
    void ask(ProcessId peer, long after, int skippedPages);
  }

  static final int MAX_PAGES_UNDER_WAY = 16;
  private static final Duration END_DELAY = Duration.ofMillis(2);
  private static final int MAX_PATIENCE_INTERVALS = 8;
  private static final int CHANCES = 3;

  private final TimerScheduler<Input> timers;
  private final Tuning tuning;
  private final LongSupplier clock;
  private final Asker asker;
  private final Runnable ended;
  private @Nullable Way way;

  /** One stretch of catching up, from the first page or snapshot that comes to the last. */
  private final class Way {
    ProcessId peer;
    ProcessId lastAhead;
    long began;

    /** Whether the peer gave a snapshot, and so alone keeps the slots that follow it. */
    boolean bound;

    boolean awaitsSnapshot;
    Duration patience = tuning.retransmitAfter();
    long askedAfter;
    long askedAt;
    boolean unanswered;
    long roundTrip;
    int timeouts;
    int pages;
    int underWay;
    int window = 1;

    Way(ProcessId peer) {
      this.peer = peer;
      lastAhead = peer;
    }

    boolean hasBegun() {
      return bound || pages > 0;
    }
  }

  PageRequests(
      TimerScheduler<Input> timers,
      Tuning tuning,
      LongSupplier clock,
      Asker asker,
      Runnable ended) {
    this.timers = timers;
    this.tuning = tuning;
    this.clock = clock;
    this.asker = asker;
    this.ended = ended;
  }

  /** On a fast link a way ends sooner than this, even beside all that a leader pushes. */
  boolean isFarBehind() {
    return way != null
        && way.hasBegun()
        && clock.getAsLong() - way.began >= tuning.progressInterval().toNanos();
  }

  /** Asks, unless an answer is still due. */
  void ask(ProcessId peer, long after) {
    if (way == null) {
      way = new Way(peer);
    }
    way.lastAhead = peer;
    if (way.awaitsSnapshot || timers.isTimerActive(new TimedOut())) {
      return;
    }
    if (!way.hasBegun()) {
      way.peer = peer;
      way.began = clock.getAsLong();
    }
    if (!way.unanswered || after != way.askedAfter) {
      way.askedAt = clock.getAsLong();
    }
    way.unanswered = true;
    way.askedAfter = after;
    timers.cancel(new Ended());
    timers.startSingleTimer(new TimedOut(), way.patience);
    for (; way.underWay < way.window; way.underWay++) {
      asker.ask(way.peer, after, way.underWay);
    }
  }

  void uponLearned(long through) {
    if (way == null || !way.unanswered || through <= way.askedAfter) {
      return;
    }
    timers.cancel(new TimedOut());
    timers.startSingleTimer(new Ended(), END_DELAY);
    long took = clock.getAsLong() - way.askedAt;
    if (way.pages++ == 0) {
      // Later pages are asked for together, and may come in bursts.
      way.roundTrip = took;
    }
    long longest = MAX_PATIENCE_INTERVALS * tuning.progressInterval().toNanos();
    long shortest = tuning.retransmitAfter().toNanos();
    long fitting = 2 * Math.max(took, way.roundTrip);
    way.patience = Duration.ofNanos(Math.max(shortest, Math.min(fitting, longest)));
    way.unanswered = false;
    way.timeouts = 0;
    way.underWay = Math.max(0, way.underWay - 1);
    // Votes may share the link, and must not queue for long.
    int wanted = way.window * took < 2 * shortest ? way.window + 1 : way.window - 1;
    way.window = Math.max(2, Math.min(wanted, MAX_PAGES_UNDER_WAY));
  }

  /** A peer that has given nothing yet is not asked again. The next sign of a gap names another. */
  void uponTimedOut(long decided) {
    if (way == null) {
      return;
    }
    way.underWay = 0;
    way.window = 1;
    if (!way.hasBegun()) {
      timers.startSingleTimer(
          new Ended(), tuning.progressInterval().multipliedBy(MAX_PATIENCE_INTERVALS));
    } else if (way.patience.compareTo(tuning.progressInterval()) >= 0
        && ++way.timeouts >= CHANCES) {
      end();
    } else {
      way.patience = Collections.max(List.of(way.patience, tuning.backOff(way.patience)));
      way.peer = way.bound ? way.peer : way.lastAhead;
      ask(way.peer, decided);
    }
  }

  /** Whether that peer's word counts, that only a snapshot will do. */
  boolean heeds(ProcessId peer) {
    return way == null || !way.bound || (!way.awaitsSnapshot && way.peer.equals(peer));
  }

  /** A snapshot beyond this log is coming, and no page is of use until it is stored. */
  void uponFetching(ProcessId source) {
    way = new Way(source);
    way.began = clock.getAsLong();
    way.bound = true;
    way.awaitsSnapshot = true;
    timers.cancel(new TimedOut());
    timers.cancel(new Ended());
  }

  void uponSnapshotStored(long slot) {
    if (way != null && way.awaitsSnapshot) {
      way.awaitsSnapshot = false;
      ask(way.peer, slot);
    }
  }

  void uponFetchFailed() {
    if (way != null && way.awaitsSnapshot) {
      end();
    }
  }

  /** That peer has no more than this process. */
  void uponLevelWith(ProcessId peer) {
    if (way != null && way.hasBegun() && way.peer.equals(peer) && !way.awaitsSnapshot) {
      end();
    }
  }

  void end() {
    way = null;
    timers.cancel(new TimedOut());
    timers.cancel(new Ended());
    ended.run();
  }
}
