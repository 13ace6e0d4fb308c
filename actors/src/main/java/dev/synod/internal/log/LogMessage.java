package dev.synod.internal.log;

import dev.synod.internal.protocol.Batch;
import dev.synod.paxos.Message;
import dev.synod.paxos.ProcessId;

/** What the logs of two processes say to each other. */
public sealed interface LogMessage extends Message {
  /** Passes a batch to the leader, once. Its caller is the one who insists. */
  record Forward(ProcessId sender, Batch batch) implements LogMessage {}

  /** Asks the leader which slot a batch of queries must wait for. */
  record AskReadSlot(ProcessId sender, Batch.Id queries) implements LogMessage {}

  record ReadSlot(ProcessId sender, Batch.Id queries, long slot) implements LogMessage {}
}
