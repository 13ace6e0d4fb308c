package dev.synod.internal.membership.discovery;

import dev.synod.paxos.ProcessId;
import java.util.Arrays;
import java.util.List;

/**
 * The time that a leader stamps on its slots. A machine's time never goes back, so one clock that
 * is years ahead would spoil it for good. A node therefore trusts its own only while that is near
 * the median of the voters' clocks, as their {@link Hello}s showed them.
 */
public final class ClusterClock {
  /** It covers a Hello's time under way, by which the sender's clock seems behind. */
  private static final long TOLERANCE_MICROS = 2_000_000;

  private ClusterClock() {}

  /** Microseconds since 1970. */
  public static long micros(Peers peers) {
    View view = peers.view();
    long own = peers.wallClock();
    long now = peers.now();
    List<ProcessId> voters =
        view.roster().map(roster -> roster.latest().voters()).orElse(List.of());
    var clocks = new long[voters.size() + 1];
    int known = 0;
    clocks[known++] = own;
    for (ProcessId voter : voters) {
      // A voter that has gone still counts, or one wrong clock would be half of those left.
      Contact contact = view.contacts().get(voter);
      if (contact != null && !voter.name().equals(view.self().name())) {
        clocks[known++] = contact.hello().wallClock() + (now - contact.heardAt()) / 1000;
      }
    }
    Arrays.sort(clocks, 0, known);
    // Of two in the middle the earlier, since a time that is behind can still be put right.
    long median = clocks[(known - 1) / 2];
    return Math.max(1, Math.abs(own - median) <= TOLERANCE_MICROS ? own : median);
  }
}
