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
import dev.synod.machine.MachineRef;
import dev.synod.paxos.Event;
import dev.synod.paxos.ProcessId;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.pekko.actor.typed.ActorRef;
import org.jspecify.annotations.Nullable;

/** One group as this node knows it. It outlives the group's actors, and is thread-safe. */
final class Group implements Replicas {
  final String name;
  final GroupGauges gauges;
  final MachineClient<Object, Object> client;
  private final Peers directory;
  private volatile @Nullable ActorRef<Event> stack;
  private volatile @Nullable HostedMachine<?, ?, ?> machine;

  Group(String name, Peers directory, CallContext calls) {
    this.name = name;
    this.directory = directory;
    gauges = new GroupGauges(directory);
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
  }

  synchronized void attach(ActorRef<Event> running) {
    stack = running;
  }

  /** A stack whose replica is slow to stop may end after its successor has started. */
  synchronized void detach(ActorRef<Event> stopped) {
    if (stopped.equals(stack)) {
      stack = null;
      gauges.stopped();
    }
  }

  /** With no stack running the event is lost, as it might be on any link. */
  void tell(Event event) {
    ActorRef<Event> running = stack;
    if (running != null) {
      running.tell(event);
    }
  }

  void answer(String replyTo, Answer answer) {
    if (replyTo.equals(Submit.LOCAL)) {
      client.deliver(answer);
    } else {
      directory.send(replyTo, name, answer);
    }
  }

  @Override
  public List<String> candidates() {
    View view = directory.view();
    return Stream.concat(Stream.of(view.self(), directory.leader()), view.members().stream())
        .filter(view.members()::contains)
        .map(this::addressOf)
        .filter(Objects::nonNull)
        .distinct()
        .toList();
  }

  @Override
  public @Nullable String addressOf(ProcessId voter) {
    View view = directory.view();
    return voter.equals(view.self()) ? Submit.LOCAL : view.addressOf(voter);
  }

  @Override
  public void submit(String address, Batch batch, boolean resent) {
    ProcessId self = directory.view().self();
    if (address.equals(Submit.LOCAL)) {
      tell(new Submit(self, Submit.LOCAL, batch, resent));
    } else {
      directory.send(
          address, name, new Submit(self, directory.settings().address(), batch, resent));
    }
  }

  @Override
  public Optional<String> refusal() {
    View view = directory.view();
    if (directory.settings().nodeId().isEmpty() && view.problem().isPresent()) {
      return view.problem();
    }
    Map<String, Integer> groups =
        view.roster().isPresent() ? view.roster().get().groups() : Map.of();
    return groups.size() >= Roster.MAX_GROUPS && !groups.containsKey(name)
        ? Optional.of("The cluster is at its limit of " + Roster.MAX_GROUPS + " groups")
        : Optional.empty();
  }
}
