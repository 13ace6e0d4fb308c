package dev.synod.internal.builtin.lease;

import dev.synod.internal.PersistentMap;
import dev.synod.internal.builtin.lease.LeaseCommand.Acquire;
import dev.synod.internal.builtin.lease.LeaseCommand.Complain;
import dev.synod.internal.builtin.lease.LeaseCommand.Evict;
import dev.synod.internal.builtin.lease.LeaseCommand.Withdraw;
import dev.synod.internal.builtin.lease.LeaseMachine.Grant;
import dev.synod.internal.builtin.lease.LeaseMachine.Table;
import dev.synod.internal.builtin.lease.LeaseReply.Presence;
import dev.synod.internal.builtin.lease.LeaseReply.Standings;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The {@link LeaseMachine}'s rules for the members of a Pekko Cluster. A member is <i>present</i>
 * while it holds a lease in its own name. Eviction and the granting of leases are ordered by one
 * log, so an evicted member that holds no lease runs no singleton or shard, and never will.
 */
public final class Evictions {
  /** An evicted member must learn of it before this many others have followed. */
  static final int KEPT = 1024;

  private Evictions() {}

  /** The name of the lease that shows a member to be present. */
  public static String leaseOf(String member) {
    return "synod.member/" + member;
  }

  static boolean bars(Table table, Acquire acquire) {
    return acquire.holder().filter(holder -> table.evicted().contains(holder.member())).isPresent();
  }

  static Table complain(Table table, Complain complaint) {
    String name = leaseOf(complaint.member());
    Grant held = table.grants().get(name);
    if (held == null) {
      return table;
    }
    var noted =
        new Grant(
            held.session(),
            held.owner(),
            held.sequence(),
            held.token(),
            held.holder(),
            complaint.unheard());
    return table.withGrants(PersistentMap.copyOf(table.grants()).with(name, noted));
  }

  static Table evict(Table table, Evict evict) {
    boolean allowed = presence(table, evict.by()).isPresent() && !holdsAny(table, evict.member());
    return allowed ? withEvicted(table, evict.member()) : table;
  }

  /** Of two members that both offer to go, the second finds no reason left. */
  static Table withdraw(Table table, Withdraw withdraw) {
    String member = withdraw.member();
    List<String> unheard = presence(table, member).map(Presence::unheard).orElse(List.of());
    boolean cutOff =
        table.grants().values().stream()
            .flatMap(grant -> grant.holder().stream())
            .map(Holder::member)
            .distinct()
            .anyMatch(
                other ->
                    presence(table, other)
                        .filter(its -> unheard.contains(other) || its.unheard().contains(member))
                        .isPresent());
    return cutOff ? withEvicted(table, member) : table;
  }

  static Standings standings(Table table, List<String> members) {
    var present = new TreeMap<String, Presence>();
    members.forEach(member -> presence(table, member).ifPresent(its -> present.put(member, its)));
    List<String> evicted = members.stream().filter(table.evicted()::contains).toList();
    return new Standings(
        present, evicted, evicted.stream().filter(member -> !holdsAny(table, member)).toList());
  }

  private static Optional<Presence> presence(Table table, String member) {
    return Optional.ofNullable(table.grants().get(leaseOf(member)))
        .filter(grant -> !table.evicted().contains(member))
        .map(
            grant ->
                new Presence(grant.token(), table.sessionOf(grant).renewal(), grant.unheard()));
  }

  private static boolean holdsAny(Table table, String member) {
    return table.grants().values().stream()
        .flatMap(grant -> grant.holder().stream())
        .anyMatch(holder -> holder.member().equals(member));
  }

  private static Table withEvicted(Table table, String member) {
    if (member.isEmpty() || table.evicted().contains(member)) {
      return table;
    }
    List<String> evicted =
        Stream.concat(table.evicted().stream(), Stream.of(member))
            .skip(table.evicted().size() < KEPT ? 0 : 1)
            .toList();
    return new Table(
        table.renewals(), table.lastToken(), table.sessions(), table.grants(), evicted);
  }
}
