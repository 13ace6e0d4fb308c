package dev.synod.internal.wire;

import static java.util.Map.entry;

import dev.synod.internal.Encoded;
import dev.synod.internal.builtin.decision.DecisionMachine;
import dev.synod.internal.builtin.lease.LeaseCommand;
import dev.synod.internal.builtin.lease.LeaseMachine;
import dev.synod.internal.log.LogMessage;
import dev.synod.internal.log.Snapshot;
import dev.synod.internal.log.SnapshotKeeper;
import dev.synod.internal.log.SnapshotTransfer;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.RosterMachine;
import dev.synod.internal.membership.discovery.Hello;
import dev.synod.internal.membership.identity.VoterIdentity;
import dev.synod.internal.protocol.Answer;
import dev.synod.internal.protocol.Envelope;
import dev.synod.internal.protocol.Outcome;
import dev.synod.internal.protocol.Payload;
import dev.synod.internal.protocol.Submit;
import dev.synod.internal.replica.MachineImage;
import dev.synod.paxos.AcceptorEvent;
import dev.synod.paxos.AcceptorState;
import dev.synod.paxos.CatchUpMessage;
import dev.synod.paxos.EpochMessage;
import dev.synod.paxos.EventualLeaderDetector;
import dev.synod.paxos.LoggedEpochChange;
import dev.synod.paxos.LoggedLeaderDrivenConsensus;
import java.util.Map;

/**
 * The names under which types are written. A record is written as the array of its components, so
 * these names and the order of those components are format 1: neither may change.
 */
final class Catalog {
  /** What Pekko is handed, by manifest. The number is the format. */
  static final Map<String, Class<? extends Encoded>> MANIFESTS =
      Map.ofEntries(
          entry("1/envelope", Envelope.class),
          entry("1/epoch-started", LoggedEpochChange.EpochStarted.class),
          entry("1/started", LoggedEpochChange.Started.class),
          entry("1/entered", AcceptorEvent.Entered.class),
          entry("1/accepted", AcceptorEvent.Accepted.class),
          entry("1/compacted", AcceptorEvent.Compacted.class),
          entry("1/acceptor", AcceptorState.class),
          entry("1/advanced", LoggedLeaderDrivenConsensus.Advanced.class),
          entry("1/position", LoggedLeaderDrivenConsensus.Position.class),
          entry("1/taken", SnapshotKeeper.Taken.class),
          entry("1/snapshot", Snapshot.class),
          entry("1/image", MachineImage.class),
          entry("1/disk-named", VoterIdentity.DiskNamed.class),
          entry("1/roster-stored", VoterIdentity.RosterStored.class),
          entry("1/marks-stored", VoterIdentity.MarksStored.class),
          entry("1/memory", VoterIdentity.class),
          entry("1/roster", Roster.class),
          entry("1/register", RosterMachine.Register.class),
          entry("1/propose-voters", RosterMachine.ProposeVoters.class),
          entry("1/commit-voters", RosterMachine.CommitVoters.class),
          entry("1/finish-change", RosterMachine.FinishChange.class),
          entry("1/proposal", DecisionMachine.Proposal.class),
          entry("1/decided", DecisionMachine.Decided.class),
          entry("1/renew", LeaseCommand.Renew.class),
          entry("1/acquire", LeaseCommand.Acquire.class),
          entry("1/release", LeaseCommand.Release.class),
          entry("1/end", LeaseCommand.End.class),
          entry("1/expire", LeaseCommand.Expire.class),
          entry("1/receipt", LeaseMachine.Receipt.class),
          entry("1/leases", LeaseMachine.Table.class),
          entry("1/payload", Payload.class));

  /** The kinds of {@link Message} and of {@link Outcome}, by tag. */
  static final Map<String, Class<?>> TAGS =
      Map.ofEntries(
          entry("hello", Hello.class),
          entry("heartbeat", EventualLeaderDetector.Heartbeat.class),
          entry("newepoch", LoggedEpochChange.NewEpoch.class),
          entry("nack", LoggedEpochChange.Nack.class),
          entry("read", EpochMessage.Read.class),
          entry("state", EpochMessage.State.class),
          entry("write", EpochMessage.Write.class),
          entry("accept", EpochMessage.Accept.class),
          entry("decided", EpochMessage.Decided.class),
          entry("poll", EpochMessage.Poll.class),
          entry("vouch", EpochMessage.Vouch.class),
          entry("progress", CatchUpMessage.Progress.class),
          entry("ask", CatchUpMessage.Ask.class),
          entry("learn", CatchUpMessage.Learn.class),
          entry("forgotten", CatchUpMessage.Forgotten.class),
          entry("ask-chunks", SnapshotTransfer.AskChunks.class),
          entry("chunk", SnapshotTransfer.Chunk.class),
          entry("forward", LogMessage.Forward.class),
          entry("ask-read-slot", LogMessage.AskReadSlot.class),
          entry("read-slot", LogMessage.ReadSlot.class),
          entry("submit", Submit.class),
          entry("opened", Answer.Opened.class),
          entry("replies", Answer.Replies.class),
          entry("skipped", Answer.Skipped.class),
          entry("expired", Answer.Expired.class),
          entry("declined", Answer.Declined.class),
          entry("r", Outcome.Serialized.class),
          entry("failed", Outcome.Failed.class));

  private Catalog() {}
}
