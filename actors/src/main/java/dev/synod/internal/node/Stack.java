package dev.synod.internal.node;

import dev.synod.internal.audit.AuditRecord;
import dev.synod.internal.log.Delivery;
import dev.synod.internal.log.LogBudget;
import dev.synod.internal.log.OrderedLog;
import dev.synod.internal.log.ReplicaReport;
import dev.synod.internal.replica.Condition;
import dev.synod.internal.replica.HostedMachine;
import dev.synod.internal.replication.CatchUp;
import dev.synod.internal.replication.Replicator;
import dev.synod.internal.snapshot.SnapshotKeeper;
import dev.synod.internal.snapshot.SnapshotTransfer;
import dev.synod.paxos.Configuration;
import dev.synod.paxos.LoggedEpochChange;
import dev.synod.paxos.LoggedEpochConsensus;
import dev.synod.paxos.LoggedLeaderDrivenConsensus;
import dev.synod.paxos.ProcessId;
import dev.synod.paxos.StubbornBroadcast;
import dev.synod.paxos.StubbornLinks;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.Terminated;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.jspecify.annotations.Nullable;

/**
 * Spawns and supervises the layers of one group on one voter. No message passes through it.
 *
 * <p>When any layer fails, all stop: one that restarted alone would miss indications for good.
 */
final class Stack {
  sealed interface Input {}

  /** The application has initialised the group's machine. */
  record RunMachine() implements Input {}

  private record KeeperFailed(Throwable cause) implements Input {}

  /**
   * Where a stack runs.
   *
   * @param first the voters of the group's first slot
   */
  record Place(
      ProcessId self,
      Configuration first,
      ActorRef<GroupEvent> voter,
      ActorRef<LogBudget.Usage> budget) {}

  private final ActorContext<Input> context;
  private final NodeContext node;
  private final Group group;
  private final Place place;
  private final Environment.Tap tap;
  private final Layers layers;

  /** Complete when the constructor returns, which waits for nothing. So no layer waits long. */
  private final CompletableFuture<Wiring> wiring = new CompletableFuture<>();

  private boolean hasReplica;
  private @Nullable ActorRef<AuditRecord> absence;

  static Behavior<Input> create(NodeContext node, Group group, Place place) {
    return Behaviors.setup(context -> new Stack(context, node, group, place).behavior());
  }

  private Stack(ActorContext<Input> context, NodeContext node, Group group, Place place) {
    this.context = context;
    this.node = node;
    this.group = group;
    this.place = place;
    tap = node.environment().instrumentation().stackStarted(group.id);
    try {
      layers = spawnLayers();
      // Before any layer runs, so that the voter hears of the start first.
      group.attach(layers);
      place.voter().tell(new GroupEvent.Started(group, layers));
      wiring.complete(new Wiring(node, group, place, layers));
    } finally {
      wiring.cancel(false);
    }
  }

  private Layers spawnLayers() {
    var epochLinks = spawn("epoch-links", StubbornLinks.Input.class, Wiring::links);
    var broadcast =
        spawn(
            "broadcast", StubbornBroadcast.Input.class, w -> StubbornBroadcast.create(epochLinks));
    var links = spawn("links", StubbornLinks.Input.class, Wiring::links);
    return new Layers(
        context.getSelf(),
        spawn("epoch-change", LoggedEpochChange.Input.class, w -> w.epochChange(broadcast)),
        spawn("epoch-consensus", LoggedEpochConsensus.Input.class, Wiring::epochConsensus),
        spawn("consensus", LoggedLeaderDrivenConsensus.Input.class, Wiring::consensus),
        spawn("replicator", Replicator.Input.class, w -> w.replicator(links)),
        spawn("catch-up", CatchUp.Input.class, Wiring::catchUp),
        spawnKeeper(),
        spawn("transfer", SnapshotTransfer.Input.class, Wiring::transfer),
        spawn("log", OrderedLog.Input.class, Wiring::log),
        tap);
  }

  private ActorRef<SnapshotKeeper.Input> spawnKeeper() {
    ActorRef<Input> mailbox = context.getSelf();
    var listener =
        new SnapshotKeeper.Listener(
            stored -> wiring.join().pass(stored), cause -> mailbox.tell(new KeeperFailed(cause)));
    var props = SnapshotKeeper.props(node.store("machine", group.id), place.first(), listener);
    ActorRef<SnapshotKeeper.Input> keeper =
        Adapter.toTyped(Adapter.actorOf(context, props, "keeper"));
    context.watch(keeper);
    return keeper;
  }

  private Behavior<Input> behavior() {
    if (group.machine() == null) {
      absence = spawn("absence", AuditRecord.class, Wiring::absence);
    }
    runMachine();
    return Behaviors.receive(Input.class)
        .onMessage(RunMachine.class, request -> runMachine())
        .onMessage(KeeperFailed.class, this::uponKeeperFailed)
        .onSignal(Terminated.class, this::uponTerminated)
        .onSignal(PostStop.class, this::uponStop)
        .build();
  }

  private Behavior<Input> runMachine() {
    HostedMachine<?, ?, ?> machine = group.machine();
    if (machine != null && !hasReplica) {
      hasReplica = true;
      if (absence != null) {
        context.unwatch(absence);
        context.stop(absence);
      }
      if (!group.isBuiltIn()) {
        layers.log().tell(new ReplicaReport.Withdrawn(Condition.STARTING.reason()));
      }
      var dispatcher = DispatcherSelector.fromConfig(node.environment().dispatchers().machines());
      var replica = spawn("replica", Delivery.class, w -> w.replica(machine), dispatcher);
      layers.log().tell(new OrderedLog.Attach(replica));
      group.client.leaderChanged();
    }
    return Behaviors.same();
  }

  private Behavior<Input> uponKeeperFailed(KeeperFailed failed) {
    Restarter.report(node.monitor(), group.id, failed.cause());
    return Behaviors.stopped();
  }

  private Behavior<Input> uponTerminated(Terminated ended) {
    Restarter.report(node.monitor(), group.id, ended);
    return Behaviors.stopped();
  }

  private Behavior<Input> uponStop(PostStop stop) {
    group.detach(layers);
    place.voter().tell(new GroupEvent.Stopped(group, layers));
    return Behaviors.same();
  }

  private <T> ActorRef<T> spawn(String name, Class<T> input, Function<Wiring, Behavior<T>> layer) {
    return spawn(name, input, layer, node.protocolDispatcher());
  }

  private <T> ActorRef<T> spawn(
      String name,
      Class<T> input,
      Function<Wiring, Behavior<T>> layer,
      DispatcherSelector dispatcher) {
    Behavior<T> wired = Behaviors.setup(child -> tap.wrap(input, layer.apply(wiring.join())));
    ActorRef<T> actor = context.spawn(wired, name, dispatcher);
    context.watch(actor);
    return actor;
  }
}
