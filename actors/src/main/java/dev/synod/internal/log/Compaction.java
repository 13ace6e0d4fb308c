package dev.synod.internal.log;

import dev.synod.internal.Tuning;
import dev.synod.internal.snapshot.Snapshot;
import dev.synod.internal.snapshot.SnapshotTransfer;
import dev.synod.paxos.LoggedEpochConsensus;
import java.util.Optional;
import org.apache.pekko.actor.typed.ActorRef;
import org.jspecify.annotations.Nullable;

/** Says when the log is to be cut, and gets the snapshot to cut it behind. */
final class Compaction {
  /** Without a replica, the log takes a peer's snapshot once it is this many snapshots behind. */
  private static final int LIMITS_WITHOUT_REPLICA = 2;

  /** With one that cannot keep up, it does so here, and takes no more commands. */
  private static final int LIMITS_WITH_REPLICA = 4;

  /** The budget hears of growth in steps of this fraction, and so not for each slot. */
  private static final int REPORT_STEP = 8;

  private final ActorRef<OrderedLog.Input> log;
  private final Tail tail;
  private final Tuning tuning;
  private final OrderedLog.Neighbours neighbours;
  private boolean snapshotting;
  private long reported;

  Compaction(
      ActorRef<OrderedLog.Input> log, Tail tail, Tuning tuning, OrderedLog.Neighbours neighbours) {
    this.log = log;
    this.tail = tail;
    this.tuning = tuning;
    this.neighbours = neighbours;
  }

  boolean isFull() {
    return tail.bytes() > LIMITS_WITH_REPLICA * snapshotLimit();
  }

  /** The log has grown. */
  void borrowIfLong(@Nullable ReplicaFeed replica) {
    if (replica == null ? tail.bytes() > LIMITS_WITHOUT_REPLICA * snapshotLimit() : isFull()) {
      borrowSnapshot();
    }
  }

  /** More may have been delivered, or dropped. */
  void review(@Nullable ReplicaFeed replica) {
    if (replica != null && droppableBytes(replica) >= tuning.snapshotAfterBytes()) {
      takeSnapshot(replica);
    }
    long bytes = droppableBytes(replica);
    if (bytes < reported || bytes > reported + reported / REPORT_STEP) {
      report(bytes);
    }
  }

  void makeRoom(@Nullable ReplicaFeed replica) {
    report(0);
    if (replica == null) {
      borrowSnapshot();
    } else if (droppableBytes(replica) > 0) {
      takeSnapshot(replica);
    }
  }

  void uponStored(Snapshot snapshot) {
    snapshotting = false;
    tail.compact(snapshot);
    neighbours
        .epochConsensus()
        .tell(new LoggedEpochConsensus.Compact(snapshot.slot(), snapshot.configuration()));
    neighbours.transfer().tell(new SnapshotTransfer.Offer(snapshot));
  }

  /** The snapshot that was asked for will not come. */
  void giveUpSnapshot() {
    snapshotting = false;
  }

  void report(long bytes) {
    reported = bytes;
    neighbours.budget().tell(new LogBudget.Report(log, bytes));
  }

  private void takeSnapshot(ReplicaFeed replica) {
    snapshotting = true;
    replica.send(new Delivery.TakeSnapshot());
  }

  private void borrowSnapshot() {
    neighbours.transfer().tell(new SnapshotTransfer.Fetch(Optional.empty(), tail.floor()));
  }

  /** None below the size of the last snapshot, which keeps their cost in step with the writes. */
  private long droppableBytes(@Nullable ReplicaFeed replica) {
    long bytes = replica == null ? tail.bytes() / LIMITS_WITHOUT_REPLICA : tail.deliveredBytes();
    return snapshotting || bytes < tail.snapshotBytes() ? 0 : bytes;
  }

  private long snapshotLimit() {
    return Math.max(tuning.snapshotAfterBytes(), tail.snapshotBytes());
  }
}
