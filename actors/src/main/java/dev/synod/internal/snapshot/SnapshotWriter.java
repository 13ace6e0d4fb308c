package dev.synod.internal.snapshot;

import dev.synod.internal.Tuning;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.util.ByteString;

/**
 * Hands one snapshot to the keeper as its bytes arise, part by part. One that fits a single part
 * goes in its header instead. It belongs to the actor that writes.
 */
public final class SnapshotWriter {
  /** With what wraps it, a part still fits 2 MiB, which is a whole number of the heap's regions. */
  static final int MAX_PART_BYTES = (2 << 20) - 1024;

  private static final int PARTS_IN_FLIGHT = 2;

  private final ActorRef<SnapshotKeeper.Input> keeper;
  private final int partBytes;
  private final Runnable stored;
  private final SnapshotKeeper.DraftId draft = new SnapshotKeeper.DraftId();
  private ByteString unsent = ByteString.emptyByteString();
  private long partsSent;
  private long partsStored;

  /**
   * Begins a snapshot.
   *
   * @param stored runs on the keeper's thread for each part, and must lead to {@link #partStored}
   */
  public SnapshotWriter(ActorRef<SnapshotKeeper.Input> keeper, int partBytes, Runnable stored) {
    this.keeper = keeper;
    this.partBytes = partBytes;
    this.stored = stored;
  }

  public static int partBytes(Tuning tuning) {
    return Math.min(MAX_PART_BYTES, tuning.snapshotPartBytes());
  }

  /** Whoever writes only while this holds keeps no more than a few parts in memory. */
  public boolean hasRoom() {
    return partsSent - partsStored < PARTS_IN_FLIGHT;
  }

  public void write(ByteString bytes) {
    unsent = unsent.concat(bytes);
    while (unsent.size() > partBytes) {
      sendPart();
    }
  }

  public void partStored() {
    partsStored++;
  }

  /** The snapshot is to take the place of any older one. */
  public void commit(Snapshot header) {
    if (partsSent == 0) {
      keeper.tell(header.withBytes(unsent));
    } else {
      commitOver(header.slot() - 1, header);
    }
  }

  /** The snapshot is to take the place of any up to that slot. */
  void commitOver(long slot, Snapshot header) {
    if (partsSent > 0) {
      sendPart();
    }
    keeper.tell(new SnapshotKeeper.Commit(draft, header.withBytes(unsent), slot));
  }

  public void abandon() {
    if (partsSent > 0) {
      keeper.tell(new SnapshotKeeper.Abandon(draft));
    }
  }

  private void sendPart() {
    keeper.tell(new SnapshotKeeper.Append(draft, unsent.take(partBytes), stored));
    unsent = unsent.drop(partBytes);
    partsSent++;
  }
}
