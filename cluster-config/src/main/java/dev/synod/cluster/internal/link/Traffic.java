package dev.synod.cluster.internal.link;

import dev.synod.internal.protocol.Envelope;
import dev.synod.internal.snapshot.SnapshotTransfer;
import dev.synod.paxos.LoggedEpochConsensus.Learn;
import java.util.List;

/** The kinds of message that must not wait behind each other. Order holds only within a kind. */
enum Traffic {
  /** Heartbeats, and the rest of what whole nodes say. No thread that it needs ever syncs. */
  CONTROL,
  /** The groups' votes, calls and answers. */
  CONSENSUS,
  /** Snapshots, and the log of a voter that is far behind. */
  BULK;

  static final List<Traffic> ALL = List.of(values());

  static Traffic of(Envelope envelope) {
    if (envelope.group().equals(Envelope.NODE)) {
      return CONTROL;
    }
    // A page that ends the log stays in order with the WRITEs that follow it.
    boolean bulk =
        envelope.message() instanceof SnapshotTransfer.Chunk
            || (envelope.message() instanceof Learn page
                && page.after() + page.values().size() != page.decided());
    return bulk ? BULK : CONSENSUS;
  }
}
