package dev.synod.internal.node;

import dev.synod.internal.Tuning;
import dev.synod.internal.audit.AuditRecord;
import dev.synod.internal.log.Delivery;
import dev.synod.internal.log.OrderedLog;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.discovery.ClusterClock;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.replica.AuditHost;
import dev.synod.internal.replica.HostedMachine;
import dev.synod.internal.replica.Replica;
import dev.synod.internal.replica.ReplicaHost;
import dev.synod.internal.replication.CatchUp;
import dev.synod.internal.replication.Replicator;
import dev.synod.internal.replication.RunningHash;
import dev.synod.internal.snapshot.Snapshot;
import dev.synod.internal.snapshot.SnapshotTransfer;
import dev.synod.internal.storage.Store;
import dev.synod.internal.timers.Alarm;
import dev.synod.paxos.Indication;
import dev.synod.paxos.Links;
import dev.synod.paxos.LoggedEpochChange;
import dev.synod.paxos.LoggedEpochConsensus;
import dev.synod.paxos.LoggedLeaderDrivenConsensus;
import dev.synod.paxos.Message;
import dev.synod.paxos.Notice;
import dev.synod.paxos.ProcessId;
import dev.synod.paxos.StubbornBroadcast;
import dev.synod.paxos.StubbornLinks;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/**
 * Makes each layer of one group, and connects it to its neighbours. The layers tell each other in
 * circles, so each is made inside its own actor, once all the references exist.
 */
final class Wiring {
  /** How long the record of a decision waits for a WRITE's store, where no caller waits for it. */
  private static final Duration EPOCH_DECISION_DELAY = Duration.ofMillis(500);

  /** Shorter, since consensus keeps the decided values in memory meanwhile. */
  private static final Duration DECISION_DELAY = Duration.ofMillis(100);

  private final NodeContext node;
  private final Group group;
  private final Stack.Place place;
  private final Layers layers;
  private final ProcessId self;
  private final Tuning tuning;

  /** Known before the log delivers anything. */
  private final CompletableFuture<Long> lastSlotAtStart = new CompletableFuture<>();

  Wiring(NodeContext node, Group group, Stack.Place place, Layers layers) {
    this.node = node;
    this.group = group;
    this.place = place;
    this.layers = layers;
    self = place.self();
    tuning = node.tuning();
  }

  Behavior<StubbornLinks.Input> links() {
    return StubbornLinks.create(tuning.retransmitAfter(), tuning.progressInterval(), this::send);
  }

  /**
   * It starts with the first Trust, which a voter sends only once it may vote. Until then no layer
   * hears of an epoch, so this process promises, accepts and confirms nothing.
   */
  Behavior<LoggedEpochChange.Input> epochChange(ActorRef<StubbornBroadcast.Input> broadcast) {
    Behavior<LoggedEpochChange.Input> layer =
        LoggedEpochChange.create(
            self,
            store("epoch-change"),
            new Links(this::send, broadcast::tell),
            layers.consensus().narrow());
    return Behaviors.withStash(
        1,
        first ->
            Behaviors.receiveMessage(
                input ->
                    input instanceof LoggedEpochChange.Trust
                        ? first.stash(input).unstashAll(layer)
                        : Behaviors.same()));
  }

  Behavior<LoggedEpochConsensus.Input> epochConsensus() {
    return LoggedEpochConsensus.create(
        new LoggedEpochConsensus.Settings(
            self,
            place.first(),
            unlessAwaited(EPOCH_DECISION_DELAY),
            tuning.maxBatchBytes(),
            node.peers().view().lineage()::acting),
        store("epoch-consensus"),
        new Links(
            this::send, request -> layers.replicator().tell(new Replicator.Requested(request))),
        layers.consensus(),
        this::pass);
  }

  Behavior<LoggedLeaderDrivenConsensus.Input> consensus() {
    return LoggedLeaderDrivenConsensus.create(
        self,
        store("consensus"),
        unlessAwaited(DECISION_DELAY),
        layers.epochConsensus(),
        this::pass);
  }

  Behavior<Replicator.Input> replicator(ActorRef<StubbornLinks.Input> links) {
    return Replicator.create(self, tuning, this::send, links);
  }

  Behavior<CatchUp.Input> catchUp() {
    var neighbours =
        new CatchUp.Neighbours(
            this::send,
            layers.replicator(),
            (peer, after) ->
                layers.transfer().tell(new SnapshotTransfer.Fetch(Optional.of(peer), after)),
            group.gauges::progressed,
            this::caughtUp,
            node.backlogs(),
            (peer, slot) -> place.voter().tell(new GroupEvent.Forked(group, layers, peer, slot)));
    return CatchUp.create(self, tuning, node.environment().clock(), neighbours);
  }

  Behavior<SnapshotTransfer.Input> transfer() {
    return SnapshotTransfer.create(
        self,
        tuning,
        () -> node.peers().view().members(),
        this::send,
        layers.keeper(),
        layers.catchUp()::tell);
  }

  Behavior<OrderedLog.Input> log() {
    var neighbours =
        new OrderedLog.Neighbours(
            this::send,
            layers.consensus(),
            layers.epochConsensus(),
            layers.replicator(),
            layers.transfer(),
            place.budget(),
            group::answer,
            this::recovered,
            group.client::leaderChanged,
            this::clusterTime,
            group.gauges::measured);
    return OrderedLog.create(self, tuning, awaitsDecide(), neighbours);
  }

  Behavior<Delivery> replica(HostedMachine<?, ?, ?> machine) {
    var host =
        new ReplicaHost(
            group.name,
            self,
            node.calls(),
            group::answer,
            batch -> layers.log().tell(new OrderedLog.Append(batch)),
            group.gauges,
            group.newEventBuffer(),
            new Alarm.Host(this::clusterTime, () -> node.peers().leader().equals(self)));
    var audit =
        new AuditHost(
            (to, ruling) -> node.peers().send(to, group.id, ruling),
            store("evidence"),
            () -> lastSlotAtStart.getNow(Long.MAX_VALUE),
            group.gauges::changed);
    return Replica.create(
        machine,
        host,
        group.isBuiltIn() ? Optional.empty() : Optional.of(audit),
        layers.log().narrow(),
        layers.keeper());
  }

  /** Stands in for a replica. It may have run before this start, and nothing should wait for it. */
  Behavior<AuditRecord> absence() {
    return Behaviors.withTimers(
        timers -> {
          var absent = new AuditRecord.Absent(self);
          for (int minutes : List.of(1, 2, 10)) {
            timers.startSingleTimer(minutes, absent, Duration.ofMinutes(minutes));
          }
          return Behaviors.receiveMessage(
              due -> {
                layers
                    .log()
                    .tell(new OrderedLog.Append(Batch.control(node.calls().codec().encode(due))));
                return Behaviors.same();
              });
        });
  }

  private void caughtUp(boolean level) {
    if (level) {
      group.gauges.caughtUp();
    }
    place.voter().tell(new GroupEvent.CaughtUp(group, layers, level));
  }

  private void recovered() {
    node.monitor().recovered(group.id);
    group.gauges.recovered();
  }

  /** Catch-up hears first, so that it has dropped the slots before any later one is chosen. */
  void pass(Snapshot stored) {
    layers
        .catchUp()
        .tell(
            new CatchUp.Compacted(
                stored.slot(), stored.size(), stored.history().orElse(RunningHash.NONE)));
    layers.log().tell(new OrderedLog.Stored(stored));
  }

  private void pass(Indication indication) {
    layers.tap().raised(indication);
    layers.log().tell(new OrderedLog.Indicated(indication));
    if (indication instanceof Indication.NewLeader news) {
      group.gauges.entered(news.epoch());
      group.client.leaderChanged();
    } else if (!(indication instanceof Indication.Decide)) {
      layers.catchUp().tell(new CatchUp.Indicated(indication));
    }
  }

  private void pass(Notice notice) {
    layers.tap().raised(notice);
    if (notice instanceof Notice.Configured configured) {
      place.voter().tell(new GroupEvent.Configured(group, layers, configured.configuration()));
    } else if (notice instanceof Notice.Retrieved retrieved) {
      lastSlotAtStart.complete(retrieved.lastSlot());
    } else if (notice instanceof Notice.Missing || notice instanceof Notice.Learned) {
      layers.catchUp().tell(new CatchUp.Noticed(notice));
    } else {
      layers.replicator().tell(new Replicator.Noticed(notice));
    }
    if (notice instanceof Notice.Leading leading) {
      layers.log().tell(new OrderedLog.Leading(leading.ets(), leading.nextSlot()));
    }
  }

  /** ⟨ fll, Send ⟩ */
  private void send(ProcessId to, Message message) {
    layers.tap().sent(message);
    if (to.equals(self)) {
      layers.deliver(message);
    } else {
      node.peers().send(to, group.id, message);
    }
  }

  private long clusterTime() {
    return ClusterClock.micros(node.peers());
  }

  private Store store(String layer) {
    return node.store(layer, group.id);
  }

  /** A named decision is answered from this node's own record, so it waits for the store. */
  private boolean awaitsDecide() {
    return group.name.equals(Roster.DECISIONS_GROUP);
  }

  private Duration unlessAwaited(Duration delay) {
    return awaitsDecide() ? Duration.ZERO : delay;
  }
}
