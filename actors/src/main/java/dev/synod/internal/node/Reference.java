package dev.synod.internal.node;

import dev.synod.internal.builtin.keyvalue.KeyValueMachine;
import dev.synod.internal.client.CallContext;
import dev.synod.internal.client.MachineClient;
import dev.synod.internal.client.Replicas;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.discovery.Peers;
import dev.synod.internal.membership.discovery.View;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Submit;
import dev.synod.internal.storage.StorageMonitor;
import dev.synod.machine.MachineDeletedException;
import dev.synod.machine.MachineRef;
import dev.synod.machine.StateMachine;
import dev.synod.paxos.ProcessId;
import dev.synod.status.GroupStatus;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * This node's way to call the machine of one name. {@link Groups} changes it, and any thread reads.
 *
 * <p>The roster that a node holds may be old, and list a machine that has been deleted since. So
 * calls wait until the roster has been read afresh. The reference is then <i>bound</i> to the group
 * of that name, or to the next one to be created, and never reaches another.
 */
final class Reference implements Replicas {
  final String name;
  final MachineClient<Object, Object> client;
  private final Peers peers;
  private final StorageMonitor monitor;
  private final Groups groups;

  /** The group of this name in the roster that this node holds. */
  volatile @Nullable Group group;

  /** What the application gave to {@code init}, if it did. */
  volatile @Nullable StateMachine<?, ?, ?> machine;

  /** What {@code init} threw, unless it has succeeded since. */
  volatile @Nullable RuntimeException refusedInit;

  volatile Phase phase = Phase.UNUSED;

  /** Whether to create the machine if there is none. */
  volatile boolean wanted;

  /** That of the group that it is bound to. It outlasts the group. */
  volatile long generation;

  enum Phase {
    /** The node keeps the group, but the application has not asked for it. */
    UNUSED,
    /** It waits for the roster to be read afresh. */
    OPENING,
    /** It waits for the machine to be created. */
    MISSING,
    BOUND,
    DELETED
  }

  Reference(String name, Peers peers, CallContext calls, StorageMonitor monitor, Groups groups) {
    this.name = name;
    this.peers = peers;
    this.monitor = monitor;
    this.groups = groups;
    client =
        new MachineClient<>(name, calls, this, this::leader, new GroupFeedHost(this, peers, calls));
  }

  @SuppressWarnings("unchecked") // The types are those of the machine that was given this name.
  <C, R> MachineRef<C, R> ref() {
    return (MachineRef<C, R>) client;
  }

  private @Nullable Group target() {
    return phase == Phase.BOUND ? group : null;
  }

  private Optional<String> leader() {
    Group known = group;
    if (known != null) {
      return known.gauges.leader();
    }
    return phase == Phase.DELETED ? Optional.empty() : peers.leader().nodeId();
  }

  @Override
  public List<String> candidates() {
    if (target() == null) {
      if (!wanted && client.pendingCalls() > 0) {
        groups.want(this);
      }
      return List.of();
    }
    View view = peers.view();
    return Stream.concat(Stream.of(view.self(), peers.leader()), view.members().stream())
        .filter(view.members()::contains)
        .map(this::addressOf)
        .filter(Objects::nonNull)
        .distinct()
        .toList();
  }

  @Override
  public @Nullable String addressOf(ProcessId voter) {
    View view = peers.view();
    return voter.equals(view.self()) ? Submit.LOCAL : view.addressOf(voter);
  }

  @Override
  public void submit(String address, Batch batch, boolean resent) {
    Group target = target();
    if (target == null) {
      return;
    }
    ProcessId self = peers.view().self();
    if (address.equals(Submit.LOCAL)) {
      target.deliver(new Submit(self, Submit.LOCAL, batch, resent));
    } else {
      peers.send(address, target.id, new Submit(self, peers.settings().address(), batch, resent));
    }
  }

  @Override
  public long generation() {
    return generation;
  }

  @Override
  public boolean isDeleted() {
    return phase == Phase.DELETED;
  }

  /** Fails all calls and readers, now and from now on. */
  void delete() {
    phase = Phase.DELETED;
    machine = null;
    client.events().close(() -> new MachineDeletedException(deletionNotice()));
    client.close(deletionNotice());
  }

  private String deletionNotice() {
    String opener = name.startsWith(KeyValueMachine.NAME_PREFIX) ? "keyValue" : "init";
    return "The machine \"%s\" has been deleted. Call %s again for a new one of that name."
        .formatted(name, opener);
  }

  @Override
  public Optional<String> refusal() {
    if (isDeleted()) {
      return Optional.of(deletionNotice());
    }
    View view = peers.view();
    if (view.problem().isPresent()
        && (peers.settings().nodeId().isEmpty() || view.conflict().isPresent())) {
      return view.problem();
    }
    return refusalByLimit();
  }

  @Override
  public Optional<String> obstacle() {
    View view = peers.view();
    if (phase == Phase.MISSING) {
      return refusalByLimit()
          .or(
              () ->
                  Optional.of(
                      view.keepsLogs()
                          ? "the machine has yet to be created"
                          : "no voter has initialised the machine"));
    }
    return monitor
        .error()
        .map(error -> "this voter cannot write its disk: " + error)
        .or(() -> view.roster().isEmpty() ? view.problem() : Optional.empty())
        .or(
            () ->
                phase == Phase.OPENING
                    ? groups.rosterTrouble.map(why -> "it waits for the list of machines. " + why)
                    : Optional.empty());
  }

  GroupStatus status() {
    Group known = group;
    return (known == null ? new GroupGauges(peers) : known.gauges)
        .status(name, client.pendingCalls(), refusalByLimit());
  }

  Optional<String> refusalByLimit() {
    if (group != null) {
      return Optional.empty();
    }
    return peers
        .view()
        .roster()
        .filter(roster -> roster.isFull() && roster.idOf(name).isEmpty())
        .map(
            full ->
                "The cluster is at its limit of %d groups. Delete a machine to make room"
                    .formatted(Roster.MAX_GROUPS));
  }
}
