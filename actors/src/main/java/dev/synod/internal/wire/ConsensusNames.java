package dev.synod.internal.wire;

import static java.util.Map.entry;

import dev.synod.internal.log.Forward;
import dev.synod.internal.replication.CatchUpMessage;
import dev.synod.internal.replication.ReadIndex;
import dev.synod.internal.replication.ReadIndexMessage;
import dev.synod.paxos.AcceptorEvent;
import dev.synod.paxos.AcceptorState;
import dev.synod.paxos.EpochMessage;
import dev.synod.paxos.EventualLeaderDetector;
import dev.synod.paxos.LoggedEpochChange;
import dev.synod.paxos.LoggedEpochConsensus;
import dev.synod.paxos.LoggedLeaderDrivenConsensus;
import java.util.Map;

/** The part of the {@link Catalog} for the consensus layers and the log. */
final class ConsensusNames {
  static final Catalog.Part ALL =
      new Catalog.Part(
          Map.ofEntries(
              entry("epoch-started", LoggedEpochChange.EpochStarted.class),
              entry("started", LoggedEpochChange.Started.class),
              entry("entered", AcceptorEvent.Entered.class),
              entry("accepted", AcceptorEvent.Accepted.class),
              entry("compacted", AcceptorEvent.Compacted.class),
              entry("acceptor", AcceptorState.class),
              entry("advanced", LoggedLeaderDrivenConsensus.Advanced.class),
              entry("position", LoggedLeaderDrivenConsensus.Stored.class)),
          Map.ofEntries(
              entry("heartbeat", EventualLeaderDetector.Heartbeat.class),
              entry("newepoch", LoggedEpochChange.NewEpoch.class),
              entry("nack", LoggedEpochChange.Nack.class),
              entry("read", EpochMessage.Read.class),
              entry("state", EpochMessage.State.class),
              entry("write", EpochMessage.Write.class),
              entry("accept", EpochMessage.Accept.class),
              entry("decided", EpochMessage.Decided.class),
              entry("learn", LoggedEpochConsensus.Learn.class),
              entry("progress", CatchUpMessage.Progress.class),
              entry("ask-decided", CatchUpMessage.AskDecided.class),
              entry("ask-ahead", CatchUpMessage.AskAhead.class),
              entry("behind", CatchUpMessage.Behind.class),
              entry("forgotten", CatchUpMessage.Forgotten.class),
              entry("ask-read-index", ReadIndexMessage.AskReadIndex.class),
              entry("confirm-epoch", ReadIndexMessage.ConfirmEpoch.class),
              entry("epoch-confirmed", ReadIndexMessage.EpochConfirmed.class),
              entry("read-index", ReadIndex.class),
              entry("forward", Forward.class)));

  private ConsensusNames() {}
}
