package dev.synod.internal.node;

import dev.synod.internal.client.CallContext;
import dev.synod.internal.client.MachineClient;
import dev.synod.internal.client.Replicas;
import dev.synod.internal.log.OrderedLog;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.discovery.Peers;
import dev.synod.internal.membership.discovery.View;
import dev.synod.internal.protocol.Answer;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Submit;
import dev.synod.internal.replica.Condition;
import dev.synod.internal.replica.HostedMachine;
import dev.synod.internal.storage.StorageMonitor;
import dev.synod.machine.MachineRef;
import dev.synod.paxos.Message;
import dev.synod.paxos.ProcessId;
import dev.synod.status.GroupStatus;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.apache.pekko.Done;
import org.jspecify.annotations.Nullable;

/** One group as this node knows it. It outlives the group's actors, and is thread-safe. */
final class Group implements Replicas {
  final String name;
  final GroupGauges gauges;
  final MachineClient<Object, Object> client;
  private final Peers peers;
  private final StorageMonitor monitor;
  private final AtomicReference<@Nullable Layers> layers = new AtomicReference<>();
  private volatile @Nullable HostedMachine<?, ?, ?> machine;

  /** Whether the group was in the roster when this node started. */
  volatile boolean inherited;

  Group(String name, Peers peers, CallContext calls, StorageMonitor monitor) {
    this.monitor = monitor;
    this.name = name;
    this.peers = peers;
    gauges = new GroupGauges(peers);
    client =
        new MachineClient<>(
            name, calls, this, gauges::leader, new GroupFeedHost(this, peers, calls));
  }

  @SuppressWarnings("unchecked") // The types are those of the machine that was given this name.
  <C, R> MachineRef<C, R> ref() {
    return (MachineRef<C, R>) client;
  }

  boolean isBuiltIn() {
    return name.startsWith(InitChecks.BUILT_IN_PREFIX);
  }

  @Nullable HostedMachine<?, ?, ?> machine() {
    return machine;
  }

  void host(HostedMachine<?, ?, ?> hosted) {
    if (!isBuiltIn()) {
      gauges.changed(Condition.STARTING);
    }
    machine = hosted;
    Layers running = layers.get();
    if (running != null) {
      running.stack().tell(new Stack.RunMachine());
    }
  }

  void attach(Layers running) {
    gauges.reset(machine != null && !isBuiltIn());
    layers.set(running);
  }

  /** A stack whose replica is slow to stop may end after its successor has started. */
  void detach(Layers stopped) {
    if (layers.compareAndSet(stopped, null)) {
      gauges.reset(machine != null && !isBuiltIn());
    }
  }

  /** With no stack running the message is lost, as it might be on any link. */
  void deliver(Message message) {
    if (message instanceof Submit submit && submit.resent()) {
      // Neither a replica that hangs nor a stack that cannot start would say so itself.
      Optional<String> silence =
          gauges.hang().or(() -> monitor.canWrite() ? Optional.empty() : monitor.error());
      silence.ifPresent(
          why ->
              answer(
                  submit.replyTo(),
                  new Answer.Declined(
                      peers.view().self(),
                      submit.batch().caller(),
                      "voter " + peers.view().self() + " does not serve the machine. " + why)));
    }
    Layers running = layers.get();
    if (running != null) {
      running.deliver(message);
    }
  }

  /** Completes once the log holds a digest of this replica's state, if it ever does. */
  CompletableFuture<Done> checkBeforeStopping() {
    var checked = new CompletableFuture<Done>();
    Layers running = layers.get();
    if (running == null || isBuiltIn()) {
      checked.complete(Done.done());
    } else {
      running.log().tell(new OrderedLog.Leave(checked));
    }
    return checked;
  }

  void answer(String replyTo, Answer answer) {
    if (replyTo.equals(Submit.LOCAL)) {
      client.deliver(answer);
    } else {
      peers.send(replyTo, name, answer);
    }
  }

  @Override
  public List<String> candidates() {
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
    ProcessId self = peers.view().self();
    if (address.equals(Submit.LOCAL)) {
      deliver(new Submit(self, Submit.LOCAL, batch, resent));
    } else {
      peers.send(address, name, new Submit(self, peers.settings().address(), batch, resent));
    }
  }

  @Override
  public Optional<String> refusal() {
    View view = peers.view();
    if (peers.settings().nodeId().isEmpty() && view.problem().isPresent()) {
      return view.problem();
    }
    return refusalByLimit();
  }

  @Override
  public Optional<String> obstacle() {
    Optional<Roster> roster = peers.view().roster();
    if (roster.isPresent() && !roster.get().groups().containsKey(name)) {
      return limitReached(roster.get())
          .or(
              () ->
                  machine == null
                      ? Optional.of("no voter has initialised the machine")
                      : Optional.empty());
    }
    return monitor
        .error()
        .map(error -> "this voter cannot write its disk: " + error)
        .or(() -> roster.isEmpty() ? peers.view().problem() : Optional.empty());
  }

  GroupStatus status() {
    return gauges.status(name, client.pendingCalls(), refusalByLimit());
  }

  private Optional<String> refusalByLimit() {
    return peers
        .view()
        .roster()
        .filter(roster -> !roster.groups().containsKey(name))
        .flatMap(Group::limitReached);
  }

  private static Optional<String> limitReached(Roster roster) {
    return roster.groups().size() >= Roster.MAX_GROUPS
        ? Optional.of("The cluster is at its limit of " + Roster.MAX_GROUPS + " groups")
        : Optional.empty();
  }
}
