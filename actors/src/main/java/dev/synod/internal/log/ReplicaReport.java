package dev.synod.internal.log;

/** What a replica tells its log. */
public sealed interface ReplicaReport extends OrderedLog.Input {
  /** The answer to {@link Delivery.AskConsumed}, which lets the log deliver more. */
  record Consumed(long bytes) implements ReplicaReport {}

  /** The snapshot that was asked for will not come. The log may ask again. */
  record SnapshotFailed() implements ReplicaReport {}

  /** The replica applies nothing more. */
  record Detach(String reason) implements ReplicaReport {}
}
