package dev.synod.internal.builtin.lease;

import dev.synod.internal.PersistentMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/** The leases that this node holds: an immutable view, which the {@link LeaseKeeper} publishes. */
final class HeldLeases {
  private record Held(LeaseOwner owner, long token, LeaseDeadline deadline) {}

  private volatile PersistentMap<String, Held> byName =
      PersistentMap.copyOf(Map.<String, Held>of());

  OptionalLong tokenOf(String name) {
    return certainToken(find(name));
  }

  OptionalLong tokenOf(LeaseOwner owner) {
    return certainToken(find(owner));
  }

  void add(LeaseOwner owner, long token, LeaseDeadline deadline) {
    PersistentMap<String, Held> before = byName;
    byName = before.with(owner.name, new Held(owner, token, deadline));
  }

  /** Leaves alone another owner on this node, who may have taken the lease since it ran out. */
  void remove(LeaseOwner owner) {
    PersistentMap<String, Held> before = byName;
    byName = find(owner).isPresent() ? before.without(owner.name) : before;
  }

  private Optional<Held> find(String name) {
    return Optional.ofNullable(byName.get(name));
  }

  private Optional<Held> find(LeaseOwner owner) {
    return find(owner.name).filter(held -> held.owner().equals(owner));
  }

  private static OptionalLong certainToken(Optional<Held> held) {
    return held.isPresent() && held.get().deadline().isAhead()
        ? OptionalLong.of(held.get().token())
        : OptionalLong.empty();
  }
}
