package dev.synod.internal.builtin.eviction;

import dev.synod.internal.builtin.lease.LeaseReply.Presence;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;

/** Tells when broken links have lasted long enough for a member to go. */
final class Disputes {
  private final long stableNanos;
  private BrokenLinks links = BrokenLinks.NONE;
  private Map<String, Presence> atFirst = Map.of();
  private OptionalLong aliveSince = OptionalLong.empty();

  Disputes(Duration stableAfter) {
    stableNanos = stableAfter.toNanos();
  }

  /**
   * The broken links, once they are stable. A member that has just died is still present for a
   * while, and nobody must go for its sake. So the wait starts when all concerned have renewed.
   */
  BrokenLinks stable(Map<String, Presence> present, long now) {
    BrokenLinks latest = BrokenLinks.among(present);
    if (!latest.equals(links)) {
      links = latest;
      atFirst = present;
      aliveSince = OptionalLong.empty();
    }
    if (aliveSince.isEmpty()
        && links.tokens().keySet().stream()
            .allMatch(member -> renewalOf(member, present) > renewalOf(member, atFirst))) {
      aliveSince = OptionalLong.of(now);
    }
    return aliveSince.isPresent() && now - aliveSince.getAsLong() >= stableNanos
        ? links
        : BrokenLinks.NONE;
  }

  private static long renewalOf(String member, Map<String, Presence> present) {
    return Objects.requireNonNull(present.get(member)).renewal();
  }
}
