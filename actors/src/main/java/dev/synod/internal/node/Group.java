package dev.synod.internal.node;

import dev.synod.internal.client.CallContext;
import dev.synod.internal.client.MachineClient;
import dev.synod.internal.client.Replicas;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.discovery.Peers;
import dev.synod.internal.membership.discovery.View;
import dev.synod.internal.protocol.Answer;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Submit;
import dev.synod.internal.replica.HostedMachine;
import dev.synod.internal.replication.LogProgress;
import dev.synod.machine.MachineRef;
import dev.synod.paxos.Message;
import dev.synod.paxos.ProcessId;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One group as this node knows it. It outlives the group's actors, and is thread-safe. */
final class Group implements Replicas {
  final String name;
  final GroupGauges gauges;
  final MachineClient<Object, Object> client;
  private final Peers peers;
  private final AtomicReference<@Nullable Layers> layers = new AtomicReference<>();
  private volatile @Nullable HostedMachine<?, ?, ?> machine;

  Group(String name, Peers peers, CallContext calls) {
    this.name = name;
    this.peers = peers;
    gauges = new GroupGauges(peers);
    client = new MachineClient<>(name, calls, this, gauges::leader);
  }

  @SuppressWarnings("unchecked") // The types are those of the machine that was given this name.
  <C, R> MachineRef<C, R> ref() {
    return (MachineRef<C, R>) client;
  }

  @Nullable HostedMachine<?, ?, ?> machine() {
    return machine;
  }

  void host(HostedMachine<?, ?, ?> hosted) {
    machine = hosted;
    Layers running = layers.get();
    if (running != null) {
      running.stack().tell(new Stack.RunMachine());
    }
  }

  void attach(Layers running) {
    layers.set(running);
  }

  /** A stack whose replica is slow to stop may end after its successor has started. */
  void detach(Layers stopped) {
    if (layers.compareAndSet(stopped, null)) {
      gauges.progressed(LogProgress.NONE);
      gauges.applied(0);
    }
  }

  /** With no stack running the message is lost, as it might be on any link. */
  void deliver(Message message) {
    Layers running = layers.get();
    if (running != null) {
      running.deliver(message);
    }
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
    Map<String, Integer> groups =
        view.roster().isPresent() ? view.roster().get().groups() : Map.of();
    return groups.size() >= Roster.MAX_GROUPS && !groups.containsKey(name)
        ? Optional.of("The cluster is at its limit of " + Roster.MAX_GROUPS + " groups")
        : Optional.empty();
  }
}
