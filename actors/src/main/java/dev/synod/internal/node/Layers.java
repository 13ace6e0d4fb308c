package dev.synod.internal.node;

import dev.synod.internal.log.OrderedLog;
import dev.synod.internal.protocol.Submit;
import dev.synod.internal.replication.CatchUp;
import dev.synod.internal.replication.ReadIndex;
import dev.synod.internal.replication.Replicator;
import dev.synod.internal.snapshot.SnapshotKeeper;
import dev.synod.internal.snapshot.SnapshotTransfer;
import dev.synod.paxos.LoggedEpochChange;
import dev.synod.paxos.LoggedEpochConsensus;
import dev.synod.paxos.LoggedLeaderDrivenConsensus;
import dev.synod.paxos.Message;
import org.apache.pekko.actor.typed.ActorRef;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The actors of one group on one voter, from one start of its {@link Stack} to the next. */
record Layers(
    ActorRef<Stack.Input> stack,
    ActorRef<LoggedEpochChange.Input> epochChange,
    ActorRef<LoggedEpochConsensus.Input> epochConsensus,
    ActorRef<LoggedLeaderDrivenConsensus.Input> consensus,
    ActorRef<Replicator.Input> replicator,
    ActorRef<CatchUp.Input> catchUp,
    ActorRef<SnapshotKeeper.Input> keeper,
    ActorRef<SnapshotTransfer.Input> transfer,
    ActorRef<OrderedLog.Input> log,
    Environment.Tap tap) {
  private static final Logger LOG = LoggerFactory.getLogger(Layers.class);

  /** ⟨ fll, Deliver ⟩, on any thread. A message's type says which layer it is for. */
  void deliver(Message message) {
    tap.arrived(message);
    if (message instanceof LoggedEpochConsensus.Input input) {
      epochConsensus.tell(input);
    } else if (message instanceof Submit submit) {
      log.tell(new OrderedLog.Submitted(submit));
    } else if (message instanceof OrderedLog.Input input) {
      log.tell(input);
    } else if (message instanceof ReadIndex index) {
      log.tell(new OrderedLog.ReadIndexFound(index.queries(), index.slot()));
    } else if (message instanceof Replicator.Input input) {
      replicator.tell(input);
    } else if (message instanceof CatchUp.Input input) {
      catchUp.tell(input);
    } else if (message instanceof LoggedEpochChange.Input input) {
      epochChange.tell(input);
    } else if (message instanceof SnapshotTransfer.Input input) {
      transfer.tell(input);
    } else {
      LOG.warn("No layer takes a {}", message.getClass().getName());
    }
  }
}
