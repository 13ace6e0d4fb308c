package dev.synod.internal.node;

import dev.synod.internal.client.CallContext;
import dev.synod.internal.membership.GroupIds;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.discovery.Peers;
import dev.synod.internal.node.Reference.Phase;
import dev.synod.internal.storage.StorageMonitor;
import dev.synod.machine.StateMachine;
import dev.synod.status.GroupStatus;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;

/**
 * The groups that this node keeps or calls, and its references to them. Both end when the roster
 * says that the machine has been deleted. Thread-safe.
 */
final class Groups {
  /** A full cluster has a node keep no more, since an application may try names without end. */
  private static final int MOST_REFERENCES = 2 * Roster.MAX_GROUPS;

  private final Peers peers;
  private final CallContext calls;
  private final StorageMonitor monitor;
  private final Map<String, Group> byId = new ConcurrentHashMap<>();
  private final Map<String, Reference> byName = new ConcurrentSkipListMap<>();
  private volatile @Nullable Roster roster;
  private volatile Listener listener = new Listener() {};
  private @Nullable String closedBecause;

  /** Why the latest attempt to read the roster afresh has failed. */
  volatile Optional<String> rosterTrouble = Optional.empty();

  /** It is told under the lock, and must not block. */
  interface Listener {
    default void rosterChanged() {}

    /** This node has begun to keep the group's log. */
    default void kept(Group group) {}

    /** The reference waits for a fresh roster. */
    default void opened(Reference reference) {}

    /** The reference's machine is to be created if there is none. */
    default void wanted(Reference reference) {}
  }

  Groups(Peers peers, CallContext calls, StorageMonitor monitor) {
    this.monitor = monitor;
    this.peers = peers;
    this.calls = calls;
  }

  void listen(Listener only) {
    listener = only;
  }

  /** The newest roster that has been adopted. No group that it has deleted is served any more. */
  Optional<Roster> roster() {
    return Optional.ofNullable(roster);
  }

  long rosterVersion() {
    return roster().map(Roster::version).orElse(-1L);
  }

  @Nullable Group find(String id) {
    return byId.get(id);
  }

  /** A built-in group. It is never deleted, so its calls need not wait for the roster. */
  synchronized Group named(String builtIn) {
    Reference reference = referenceTo(builtIn);
    reference.phase = Phase.BOUND;
    return groupOf(reference, builtIn);
  }

  /** A group whose log this node is to keep, unless it has been deleted meanwhile. */
  synchronized @Nullable Group keep(String id) {
    if (roster().orElseThrow().hasDeleted(id)) {
      return null;
    }
    Group group = groupOf(referenceTo(GroupIds.nameOf(id)), id);
    listener.kept(group);
    return group;
  }

  /** The reference for the application. The machine is created if this node can, and must. */
  Reference open(String name) {
    Reference known = byName.get(name);
    if (known == null && byName.size() >= MOST_REFERENCES) {
      var unlisted = new Reference(name, peers, calls, monitor, this);
      Optional<String> refusal = unlisted.refusalByLimit();
      if (refusal.isPresent()) {
        unlisted.client.close(refusal.get() + ", and ask for a new reference");
        return unlisted;
      }
    }
    return known != null && known.phase == Phase.BOUND ? known : openAfresh(name);
  }

  private synchronized Reference openAfresh(String name) {
    Reference reference = referenceTo(name);
    if (reference.phase == Phase.UNUSED) {
      reference.phase = Phase.OPENING;
      listener.opened(reference);
    }
    want(reference);
    return reference;
  }

  /** Like {@link #open}, and has this node run the machine if it is a voter. */
  synchronized Reference open(String name, StateMachine<?, ?, ?> machine) {
    Reference reference = openAfresh(name);
    if (reference.machine == null) {
      reference.machine = machine;
      reference.refusedInit = null;
      link(reference);
      listener.wanted(reference);
    }
    return reference;
  }

  synchronized void refuse(String name, RuntimeException init) {
    Reference reference = referenceTo(name);
    reference.refusedInit = init;
    link(reference);
  }

  /** For one who has just read the roster afresh. */
  synchronized Optional<Reference> openExisting(String name) {
    Optional<Reference> existing =
        roster().flatMap(known -> known.idOf(name)).map(id -> referenceTo(name));
    existing.ifPresent(this::confirm);
    return existing;
  }

  /** The roster has been read afresh since the reference was opened. */
  synchronized void confirm(Reference reference) {
    if (reference.phase == Phase.UNUSED || reference.phase == Phase.OPENING) {
      reference.phase = Phase.MISSING;
      link(reference);
    }
  }

  Optional<Reference> reference(String name) {
    return Optional.ofNullable(byName.get(name));
  }

  void want(Reference reference) {
    if (!reference.wanted) {
      reference.wanted = true;
      listener.wanted(reference);
    }
  }

  synchronized void adopt(Roster latest) {
    Roster before = roster;
    if (before == null || latest.version() > before.version()) {
      if (before == null || latest.deletions() > before.deletions()) {
        all().stream().filter(group -> latest.hasDeleted(group.id)).forEach(this::drop);
      }
      roster = latest;
      byName.values().stream().filter(reference -> reference.group == null).forEach(this::link);
      boolean newMembers = before == null || !before.members().equals(latest.members());
      if (newMembers && peers.settings().nodeId().isEmpty()) {
        byName.values().forEach(reference -> reference.client.leaderChanged());
      }
    }
    listener.rosterChanged();
  }

  private void drop(Group group) {
    byId.remove(group.id);
    group.deleted();
    Reference reference = Objects.requireNonNull(byName.get(group.name));
    if (reference.phase == Phase.OPENING) {
      // The application may have meant the deleted machine. Only a call shows that it wants one.
      reference.wanted = false;
    } else {
      byName.remove(group.name);
      reference.delete();
    }
    reference.group = null;
  }

  /** Connects a reference with the group of its name, if the roster has one. */
  private void link(Reference reference) {
    Optional<String> id = roster().flatMap(known -> known.idOf(reference.name));
    if (id.isEmpty()) {
      return;
    }
    Group group = groupOf(reference, id.get());
    StateMachine<?, ?, ?> machine = reference.machine;
    if (machine != null && peers.settings().nodeId().isPresent()) {
      group.hostIfVacant(machine);
    }
    if (reference.phase == Phase.MISSING) {
      reference.generation = GroupIds.generationOf(group.id);
      reference.phase = Phase.BOUND;
      reference.client.leaderChanged();
    }
  }

  private Group groupOf(Reference reference, String id) {
    Group group =
        byId.computeIfAbsent(id, unused -> new Group(id, reference.client, peers, monitor));
    reference.group = group;
    Optional.ofNullable(reference.refusedInit).ifPresent(group.gauges::refused);
    return group;
  }

  private Reference referenceTo(String name) {
    Reference reference =
        byName.computeIfAbsent(name, unused -> new Reference(name, peers, calls, monitor, this));
    if (closedBecause != null) {
      reference.client.close(closedBecause);
    }
    return reference;
  }

  List<Group> all() {
    return byId.values().stream().sorted(Comparator.comparing(group -> group.id)).toList();
  }

  /** In no particular order. */
  Collection<Group> each() {
    return byId.values();
  }

  /** By name, with the machines that wait to be created. */
  List<GroupStatus> statuses() {
    return byName.values().stream()
        .filter(reference -> reference.group != null || reference.wanted)
        .map(Reference::status)
        .toList();
  }

  synchronized void close(String reason) {
    closedBecause = reason;
    byName.values().forEach(reference -> reference.client.close(reason));
  }
}
