package dev.synod.internal.replication;

import dev.synod.internal.Tuning;
import dev.synod.internal.replication.CatchUp.Input;
import dev.synod.paxos.ProcessId;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;
import org.jspecify.annotations.Nullable;

/**
 * Whom a process asks for the next page of decisions, and when. On a slow link every byte that
 * comes twice is time lost, so it waits for a page twice as long as the last ones took. On a long
 * way it also asks ahead, so that the link is not idle while a request travels.
 */
final class PageRequests {
  /** No page has come in time. */
  record TimedOut() implements Input {}

  /** The last page left nothing to ask for. */
  record Ended() implements Input {}

  private static final Duration END_DELAY = Duration.ofMillis(10);
  private static final int MAX_PATIENCE_INTERVALS = 8;
  private static final int CHANCES_OF_THE_SOURCE = 3;

  /** A process that loses one message has one page to fetch, and is not far behind. */
  private static final int PAGES_OF_A_LONG_WAY = 2;

  static final int MAX_PAGES_UNDER_WAY = 16;

  /** Asks for the page that follows a slot, or for the one that many pages later. */
  interface Asker {
    void ask(ProcessId peer, long after, int skippedPages);
  }

  private final TimerScheduler<Input> timers;
  private final Tuning tuning;
  private final LongSupplier clock;
  private final Asker asker;
  private final Consumer<Boolean> farBehind;

  /** Who gave the snapshot, and alone keeps the slots that follow it. */
  private @Nullable ProcessId source;

  private boolean awaitsSnapshot;
  private Duration patience;
  private long askedAfter = -1;
  private long askedAt;
  private boolean unanswered;
  private int timeouts;
  private int pagesInARow;
  private int underWay;
  private int window = 1;

  /** {@code farBehind} is told when a long way begins, and when any ends. */
  PageRequests(
      TimerScheduler<Input> timers,
      Tuning tuning,
      LongSupplier clock,
      Asker asker,
      Consumer<Boolean> farBehind) {
    this.timers = timers;
    this.tuning = tuning;
    this.clock = clock;
    this.asker = asker;
    this.farBehind = farBehind;
    patience = tuning.retransmitAfter();
  }

  boolean isFarBehind() {
    return source != null || pagesInARow >= PAGES_OF_A_LONG_WAY;
  }

  /** Asks, unless an answer is still due. If none comes, the next sign of a gap asks again. */
  void ask(ProcessId peer, long after) {
    if (awaitsSnapshot || timers.isTimerActive(new TimedOut())) {
      return;
    }
    if (!unanswered || after != askedAfter) {
      askedAt = clock.getAsLong();
    }
    unanswered = true;
    askedAfter = after;
    timers.cancel(new Ended());
    timers.startSingleTimer(new TimedOut(), patience);
    for (; underWay < window; underWay++) {
      asker.ask(source == null ? peer : source, after, underWay);
    }
  }

  void uponLearned(long through) {
    if (!unanswered || through <= askedAfter) {
      return;
    }
    unanswered = false;
    timeouts = 0;
    timers.cancel(new TimedOut());
    timers.startSingleTimer(new Ended(), END_DELAY);
    long longest = MAX_PATIENCE_INTERVALS * tuning.progressInterval().toNanos();
    long shortest = tuning.retransmitAfter().toNanos();
    long took = clock.getAsLong() - askedAt;
    // It shrinks slowly, since pages that were asked for together may come in bursts.
    long fitting = Math.max(2 * took, patience.toNanos() / 32 * 31);
    patience = Duration.ofNanos(Math.max(shortest, Math.min(fitting, longest)));
    underWay = Math.max(0, underWay - 1);
    if (++pagesInARow == PAGES_OF_A_LONG_WAY && source == null) {
      farBehind.accept(true);
    }
    if (isFarBehind()) {
      // Heartbeats share the link, and must not queue for long.
      int wanted = window * took < 2 * shortest ? window + 1 : window - 1;
      window = Math.max(2, Math.min(wanted, MAX_PAGES_UNDER_WAY));
    }
  }

  void uponTimedOut() {
    underWay = 0;
    window = 1;
    if (patience.compareTo(tuning.progressInterval()) < 0) {
      patience = isFarBehind() ? tuning.backOff(patience) : patience;
    } else if (++timeouts >= CHANCES_OF_THE_SOURCE) {
      end();
    }
  }

  /** Whether that peer's word counts, that only a snapshot will do. */
  boolean heeds(ProcessId peer) {
    return source == null || (!awaitsSnapshot && source.equals(peer));
  }

  /** A snapshot beyond this log is on its way, and no page is of use until it is stored. */
  void uponFetching(ProcessId peer) {
    source = peer;
    awaitsSnapshot = true;
    underWay = 0;
    unanswered = false;
    timers.cancel(new TimedOut());
    timers.cancel(new Ended());
    farBehind.accept(true);
  }

  void uponSnapshotStored(long slot) {
    if (awaitsSnapshot) {
      awaitsSnapshot = false;
      timeouts = 0;
      patience = tuning.progressInterval();
      ask(Objects.requireNonNull(source), slot);
    }
  }

  void uponFetchFailed() {
    if (awaitsSnapshot) {
      end();
    }
  }

  /** That peer has no more than this process. */
  void uponLevelWith(ProcessId peer) {
    if (peer.equals(source) && !awaitsSnapshot) {
      end();
    }
  }

  void end() {
    source = null;
    awaitsSnapshot = false;
    unanswered = false;
    pagesInARow = 0;
    underWay = 0;
    window = 1;
    timeouts = 0;
    patience = tuning.retransmitAfter();
    timers.cancel(new TimedOut());
    // Said after any page, since a leader that has missed it once would leave this process to ask.
    farBehind.accept(false);
  }
}
