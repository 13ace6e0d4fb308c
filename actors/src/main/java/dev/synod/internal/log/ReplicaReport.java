package dev.synod.internal.log;

import dev.synod.internal.protocol.Batch;
import dev.synod.paxos.ProcessId;

/** What a replica tells its log. */
public sealed interface ReplicaReport extends OrderedLog.Input {
  /** The answer to {@link Delivery.AskConsumed}, which lets the log deliver more. */
  record Consumed(long bytes) implements ReplicaReport {}

  /** The snapshot that was asked for will not come. The log may ask again. */
  record SnapshotFailed() implements ReplicaReport {}

  /** Why snapshots fail, for callers to be told once the log is full. */
  record CannotSnapshot(String reason) implements ReplicaReport {}

  /** The replica answers no caller for now. It goes on reading the log. */
  record Withdrawn(String reason) implements ReplicaReport {}

  record Serving() implements ReplicaReport {}

  /** A batch that lets timers fire. Like a command it waits while the log is full. */
  record Wake(Batch batch) implements ReplicaReport {}

  /** Asks for the stored snapshot, and all that follows it, again. */
  record Rewind() implements ReplicaReport {}

  /** Asks for that peer's snapshot of this slot or later, and all that follows it. */
  record TakeFrom(ProcessId peer, long slot) implements ReplicaReport {}

  /** The replica applies nothing more. */
  record Detach(String reason) implements ReplicaReport {}
}
