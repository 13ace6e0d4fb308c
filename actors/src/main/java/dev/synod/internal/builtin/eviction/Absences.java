package dev.synod.internal.builtin.eviction;

import dev.synod.internal.builtin.eviction.HostCluster.Member;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Tells when a member that is not present has had its chance to return. These waits only spare
 * healthy members. Safety rests on the log.
 */
final class Absences {
  /**
   * For a member that never had a lease. It may run with Pekko's own resolver, in the middle of a
   * rollout, and this is what that takes by default.
   */
  private static final long STRANGER_NANOS = Duration.ofSeconds(45).toNanos();

  private final long timeoutNanos;
  private final Set<String> known = new HashSet<>();
  private final Map<String, Long> absentSince = new HashMap<>();

  /** Those that were out of reach when an outage ended, and have been ever since. */
  private final Set<String> reconnecting = new HashSet<>();

  private OptionalLong outageEnded = OptionalLong.empty();

  Absences(Duration timeout) {
    timeoutNanos = timeout.toNanos();
  }

  /** This member has its lease back. The others may have lost theirs for the same reason. */
  void afterOutage(List<Member> members, long now) {
    outageEnded = OptionalLong.of(now);
    absentSince.clear();
    members.stream()
        .filter(member -> !member.reachable())
        .forEach(member -> reconnecting.add(member.id()));
  }

  /** Whether the network has had time to heal since the last outage. */
  boolean hasSettled(long now) {
    return hasPassed(2 * timeoutNanos, now);
  }

  private boolean hasPassed(long sinceOutage, long now) {
    return outageEnded.isEmpty() || now - outageEnded.getAsLong() >= sinceOutage;
  }

  List<String> overdue(List<Member> members, Set<String> present, long now) {
    Set<String> ids = members.stream().map(Member::id).collect(Collectors.toSet());
    known.addAll(present);
    known.retainAll(ids);
    reconnecting.retainAll(ids);
    absentSince.keySet().retainAll(ids);
    var overdue = new ArrayList<String>();
    for (Member member : members) {
      if (member.reachable()) {
        reconnecting.remove(member.id());
      }
      if (present.contains(member.id()) || (member.reachable() && !known.contains(member.id()))) {
        absentSince.remove(member.id());
      } else if (isOverdue(
          member, now - absentSince.computeIfAbsent(member.id(), id -> now), now)) {
        overdue.add(member.id());
      }
    }
    return overdue;
  }

  private boolean isOverdue(Member member, long absentNanos, long now) {
    if (!known.contains(member.id())) {
      return absentNanos >= STRANGER_NANOS;
    }
    if (member.reachable()) {
      // It reaches its peers but not the voters, so it keeps singletons and shards from running.
      return absentNanos >= 2 * timeoutNanos;
    }
    return reconnecting.contains(member.id()) ? hasSettled(now) : hasPassed(timeoutNanos, now);
  }
}
