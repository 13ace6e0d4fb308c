package dev.synod.internal.replication;

import dev.synod.internal.protocol.Batch;
import dev.synod.paxos.Message;
import dev.synod.paxos.ProcessId;

/** How a leader finds the slot that a query must wait for, without writing one. */
public sealed interface ReadIndexMessage extends Replicator.Input, Message {
  record AskReadIndex(ProcessId sender, Batch.Id queries) implements ReadIndexMessage {}

  /** Asks whether this is still the recipient's epoch. It carries DECIDED along. */
  record ConfirmEpoch(ProcessId sender, long ets, long round, long decided)
      implements ReadIndexMessage {}

  /** The answer yes. There is no answer no. */
  record EpochConfirmed(ProcessId sender, long ets, long round) implements ReadIndexMessage {}
}
