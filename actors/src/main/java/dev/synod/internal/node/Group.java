package dev.synod.internal.node;

import dev.synod.internal.client.MachineClient;
import dev.synod.internal.events.EventBuffer;
import dev.synod.internal.log.OrderedLog;
import dev.synod.internal.log.ReplicaReport;
import dev.synod.internal.membership.GroupIds;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.discovery.Peers;
import dev.synod.internal.protocol.Answer;
import dev.synod.internal.protocol.Submit;
import dev.synod.internal.replica.Condition;
import dev.synod.internal.replica.HostedMachine;
import dev.synod.internal.storage.StorageMonitor;
import dev.synod.machine.MachineRef;
import dev.synod.machine.StateMachine;
import dev.synod.paxos.Message;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.pekko.Done;
import org.jspecify.annotations.Nullable;

/** One group as this node knows it. It outlives the group's actors, and is thread-safe. */
final class Group {
  /** What messages and stored records call it. See {@link GroupIds}. */
  final String id;

  /** What people call it. */
  final String name;

  final GroupGauges gauges;
  final MachineClient<Object, Object> client;
  private final Peers peers;
  private final StorageMonitor monitor;
  private final AtomicReference<@Nullable Layers> layers = new AtomicReference<>();
  private volatile @Nullable HostedMachine<?, ?, ?> machine;
  private boolean expectsMachine;
  private boolean deleted;
  private @Nullable String factoryFailure;

  /** Whether the group was in the roster when this node started. */
  volatile boolean inherited;

  Group(String id, MachineClient<Object, Object> client, Peers peers, StorageMonitor monitor) {
    this.monitor = monitor;
    this.id = id;
    this.client = client;
    this.peers = peers;
    gauges = new GroupGauges(peers);
    name = GroupIds.nameOf(id);
  }

  @SuppressWarnings("unchecked") // The types are those of the machine that was given this name.
  <C, R> MachineRef<C, R> ref() {
    return (MachineRef<C, R>) client;
  }

  @Nullable Layers layers() {
    return layers.get();
  }

  boolean isBuiltIn() {
    return Roster.isBuiltIn(id);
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

  synchronized void hostIfVacant(StateMachine<?, ?, ?> code) {
    if (machine == null) {
      factoryFailure = null;
      host(new HostedMachine<>(code, state -> {}));
    }
  }

  /** Returns whether the group has no machine, and no factory has been asked for one yet. */
  synchronized boolean expectMachine() {
    boolean first = machine == null && !expectsMachine && !isBuiltIn();
    expectsMachine |= first;
    return first;
  }

  synchronized void cannotHost(String reason) {
    if (machine == null) {
      factoryFailure = reason;
      showFactoryFailure();
    }
  }

  private synchronized void resetGauges() {
    gauges.reset(expectsMachine || (machine != null && !isBuiltIn()));
    showFactoryFailure();
  }

  private synchronized void showFactoryFailure() {
    Layers running = layers.get();
    if (factoryFailure != null) {
      gauges.stopped(factoryFailure);
      if (running != null) {
        running.log().tell(new ReplicaReport.Withdrawn(factoryFailure));
      }
    }
  }

  synchronized EventBuffer newEventBuffer() {
    return deleted ? client.events().unheardBuffer() : client.events().newBuffer();
  }

  /** The client may pass to a successor, whose readers must get none of this machine's events. */
  synchronized void deleted() {
    deleted = true;
    client.events().newBuffer();
  }

  void attach(Layers running) {
    layers.set(running);
    resetGauges();
  }

  /** A stack whose replica is slow to stop may end after its successor has started. */
  void detach(Layers stopped) {
    if (layers.compareAndSet(stopped, null)) {
      resetGauges();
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
      peers.send(replyTo, id, answer);
    }
  }
}
