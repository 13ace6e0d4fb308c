package dev.synod.paxos;

import dev.synod.paxos.EventualLeaderDetector.Heartbeat;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Failure detection for one peer, with a timeout that grows after each false suspicion. */
final class PeerMonitor {
  private static final int MAX_MISTAKES = 8;
  private static final long FORGIVE_NANOS = Duration.ofMinutes(1).toNanos();

  private enum Liveness {
    HEARD,
    TIMED_OUT,
    REPORTED_GONE
  }

  private final long baseTimeout;
  private Liveness liveness = Liveness.REPORTED_GONE;
  private @Nullable Heartbeat latest;
  private long heardAt;
  private int mistakes;
  private long adjustedAt;

  PeerMonitor(Duration suspectAfter) {
    baseTimeout = suspectAfter.toNanos();
  }

  /** Returns whether the peer has yet to learn that it is heard. */
  boolean hear(Heartbeat heartbeat, long now) {
    boolean sameIncarnation = latest != null && latest.incarnation() == heartbeat.incarnation();
    if (latest != null && sameIncarnation && heartbeat.beat() <= latest.beat()) {
      return false;
    }
    if (sameIncarnation && liveness == Liveness.TIMED_OUT) {
      mistakes = Math.min(mistakes + 1, MAX_MISTAKES);
      adjustedAt = now;
    } else if (mistakes > 0 && now - adjustedAt > FORGIVE_NANOS) {
      mistakes--;
      adjustedAt = now;
    }
    boolean news = !sameIncarnation || !isHeard();
    latest = heartbeat;
    heardAt = now;
    liveness = Liveness.HEARD;
    return news;
  }

  void checkTimeout(long now) {
    if (isHeard() && now - heardAt > baseTimeout + mistakes * baseTimeout / 2) {
      liveness = Liveness.TIMED_OUT;
    }
  }

  void checkBaseTimeout(long now) {
    if (isHeard() && now - heardAt > baseTimeout) {
      liveness = Liveness.TIMED_OUT;
    }
  }

  void suspect() {
    liveness = Liveness.REPORTED_GONE;
  }

  boolean isHeard() {
    return liveness == Liveness.HEARD;
  }

  /** The peer's latest heartbeat, if messages pass in both directions. */
  @Nullable Heartbeat latestIfConnected() {
    return isHeard() && latest != null && latest.hearsYou() ? latest : null;
  }
}
