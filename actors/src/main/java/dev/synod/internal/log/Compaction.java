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
  /** A log without a replica counts half, since it must wait for a peer to take the snapshot. */
  private static final int SLACK_WITHOUT_REPLICA = 2;

  /** A log that is this many snapshots behind takes no more commands. */
  private static final int SNAPSHOTS_BEHIND = 4;

  /** The log is in memory, so a large state is snapshotted once the log has this fraction of it. */
  private static final int LARGE_STATE_TO_LOG = 8;

  /** The budget hears of growth in steps of this fraction, and so not for each slot. */
  private static final int REPORT_STEP = 8;

  private final ActorRef<OrderedLog.Input> log;
  private final Tail tail;
  private final Tuning tuning;
  private final OrderedLog.Neighbours neighbours;
  private boolean snapshotting;
  private long reported;
  private long reportedExcess;

  Compaction(
      ActorRef<OrderedLog.Input> log, Tail tail, Tuning tuning, OrderedLog.Neighbours neighbours) {
    this.log = log;
    this.tail = tail;
    this.tuning = tuning;
    this.neighbours = neighbours;
  }

  boolean isFull() {
    return tail.bytes()
        > Math.max(SNAPSHOTS_BEHIND * tuning.snapshotAfterBytes(), 3 * worthASnapshot());
  }

  /** The log has grown. */
  void borrowIfLong(@Nullable ReplicaFeed replica) {
    if (replica == null
        ? tail.bytes()
            > SLACK_WITHOUT_REPLICA * Math.max(tuning.snapshotAfterBytes(), worthASnapshot())
        : isFull()) {
      borrowSnapshot();
    }
  }

  /** More may have been queued, delivered or dropped. */
  void review(@Nullable ReplicaFeed replica, long queuedBytes) {
    if (replica != null && droppableBytes(replica) >= tuning.snapshotAfterBytes()) {
      takeSnapshot(replica);
    }
    long bytes = droppableBytes(replica);
    long excess = Math.max(0, tail.bytes() - worthASnapshot()) + queuedBytes;
    if (differs(bytes, reported) || differs(excess, reportedExcess)) {
      report(bytes, excess);
    }
  }

  void makeRoom(@Nullable ReplicaFeed replica) {
    report(0, reportedExcess);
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

  void report(long bytes, long excess) {
    reportedExcess = excess;
    reported = bytes;
    neighbours.budget().tell(new LogBudget.Usage(log, bytes, excess));
  }

  private static boolean differs(long bytes, long reported) {
    return Math.abs(bytes - reported) > reported / REPORT_STEP;
  }

  private void takeSnapshot(ReplicaFeed replica) {
    snapshotting = true;
    replica.send(new Delivery.TakeSnapshot());
  }

  private void borrowSnapshot() {
    neighbours.transfer().tell(new SnapshotTransfer.Fetch(Optional.empty(), tail.floor()));
  }

  private long droppableBytes(@Nullable ReplicaFeed replica) {
    long bytes = replica == null ? tail.bytes() / SLACK_WITHOUT_REPLICA : tail.deliveredBytes();
    return snapshotting || bytes < worthASnapshot() ? 0 : bytes;
  }

  /** A shorter log is never cut, which keeps the cost of snapshots in step with the writes. */
  private long worthASnapshot() {
    long size = tail.snapshotBytes();
    return Math.min(size, Math.max(tuning.snapshotAfterBytes(), size / LARGE_STATE_TO_LOG));
  }
}
