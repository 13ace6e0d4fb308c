package dev.synod.internal.builtin.eviction;

import dev.synod.internal.builtin.eviction.HostCluster.Member;
import dev.synod.internal.builtin.lease.LeaseReply.Presence;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * The pairs of members that both reach the voters, but not each other. Pekko Cluster can neither
 * add nor remove a member until one of each pair has gone.
 *
 * @param tokens of the leases of all members that have a broken link
 */
record BrokenLinks(Map<String, Set<String>> neighbours, Map<String, Long> tokens) {
  static final BrokenLinks NONE = new BrokenLinks(Map.of(), Map.of());

  static BrokenLinks among(Map<String, Presence> present) {
    var neighbours = new TreeMap<String, Set<String>>();
    present.forEach(
        (member, presence) -> {
          for (String other : presence.unheard()) {
            if (present.containsKey(other)) {
              neighbours.computeIfAbsent(member, first -> new TreeSet<>()).add(other);
              neighbours.computeIfAbsent(other, first -> new TreeSet<>()).add(member);
            }
          }
        });
    var tokens = new TreeMap<String, Long>();
    neighbours
        .keySet()
        .forEach(member -> tokens.put(member, Objects.requireNonNull(present.get(member)).token()));
    return new BrokenLinks(neighbours, tokens);
  }

  /**
   * Picks the member with the most broken links until none is left: a client before a voter, and
   * then the youngest, since singletons run on the oldest. A voter that the majority needs is
   * picked only if no client would help.
   *
   * @param present oldest first
   */
  Set<String> losers(List<Member> present, int voters) {
    var losers = new TreeSet<String>();
    long spareVoters = present.stream().filter(Member::voter).count() - (voters / 2 + 1);
    while (true) {
      boolean needsVoters = spareVoters <= 0;
      Optional<Member> next =
          present.stream()
              .filter(member -> countBroken(member, losers) > 0)
              .max(
                  Comparator.comparing((Member member) -> !(needsVoters && member.voter()))
                      .thenComparing(member -> countBroken(member, losers))
                      .thenComparing(member -> !member.voter())
                      .thenComparing(present::indexOf));
      if (next.isEmpty()) {
        return losers;
      }
      losers.add(next.get().id());
      spareVoters -= next.get().voter() ? 1 : 0;
    }
  }

  private long countBroken(Member member, Set<String> losers) {
    return losers.contains(member.id())
        ? 0
        : neighbours.getOrDefault(member.id(), Set.of()).stream()
            .filter(other -> !losers.contains(other))
            .count();
  }
}
