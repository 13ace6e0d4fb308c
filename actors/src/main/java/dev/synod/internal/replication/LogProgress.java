package dev.synod.internal.replication;

import dev.synod.paxos.ProcessId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;

/**
 * How far this node's log has come, and what its peers last said of theirs.
 *
 * @param decided the log is complete up to this slot
 */
public record LogProgress(long decided, Map<ProcessId, PeerProgress> reports) {
  public static final LogProgress NONE = new LogProgress(0, Map.of());

  /** A peer's progress, and this node's own at the time. */
  public record PeerProgress(long decided, long ownDecided, long heardAt) {}

  LogProgress reported(ProcessId peer, long slot, long now) {
    var latest = new HashMap<>(reports);
    latest.put(peer, new PeerProgress(slot, decided, now));
    return new LogProgress(decided, latest);
  }

  LogProgress advanced(long slot, LongSupplier clock) {
    LogProgress before = this;
    for (var report : reports.entrySet()) {
      if (report.getValue().decided() == decided) {
        // A peer that is level keeps quiet, so its report starts to age only now.
        before = before.reported(report.getKey(), decided, clock.getAsLong());
      }
    }
    return new LogProgress(slot, before.reports);
  }

  boolean isLevelWith(ProcessId peer) {
    PeerProgress report = reports.get(peer);
    return report != null && report.decided() == decided;
  }

  /** Whether any peer has reported, and none of these is ahead. */
  public boolean isCaughtUpWith(List<ProcessId> peers) {
    return !reports.isEmpty() && behind(peers) == 0;
  }

  /** By how many slots the furthest of these peers was ahead. */
  public long behind(List<ProcessId> peers) {
    long furthest = decided;
    for (ProcessId peer : peers) {
      PeerProgress report = reports.get(peer);
      furthest = report == null ? furthest : Math.max(furthest, report.decided());
    }
    return furthest - decided;
  }

  /**
   * By how many slots the peer trails. A report older than {@code freshSince} ages with the log.
   */
  public long lagOf(ProcessId peer, long freshSince) {
    PeerProgress report = reports.get(peer);
    if (report == null) {
      return decided;
    }
    long own = report.heardAt() - freshSince > 0 ? report.ownDecided() : decided;
    return Math.max(0, own - report.decided());
  }
}
