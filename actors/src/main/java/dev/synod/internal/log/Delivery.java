package dev.synod.internal.log;

import dev.synod.internal.protocol.Batch;
import dev.synod.internal.snapshot.Snapshot;
import dev.synod.paxos.Value;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.Done;

/** What the log tells its replica. */
public sealed interface Delivery {
  /** Always the first delivery, and sent again to jump over slots or to start over. */
  record Restore(Snapshot snapshot) implements Delivery {}

  /** The next slot. Each is delivered once, in order. */
  record Deliver(long slot, Value value) implements Delivery {}

  /** Everything that this node had stored when it started has been delivered. */
  record Replayed() implements Delivery {}

  /** A caller waits for the replies to this batch, which may have been applied already. */
  record Await(Batch.Id batch, String replyTo) implements Delivery {}

  /** These queries may be answered now: all that they must see has been delivered. */
  record Evaluate(Batch queries, String replyTo) implements Delivery {}

  /** For a replica that is withdrawn, and may be waiting for a record of its own. */
  record NewLeader() implements Delivery {}

  /** The node is about to stop, and waits for the replica to have its state checked. */
  record Leaving(CompletableFuture<Done> checked) implements Delivery {}

  record TakeSnapshot() implements Delivery {}

  /** Take a snapshot though no other replica has checked the state: there may be none left. */
  record Salvage() implements Delivery {}

  /** To be answered with {@link ReplicaReport.Consumed}, which lets the log deliver more. */
  record AskConsumed(long bytes) implements Delivery {}
}
