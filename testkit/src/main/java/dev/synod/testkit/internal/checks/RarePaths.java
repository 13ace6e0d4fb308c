package dev.synod.testkit.internal.checks;

import dev.synod.internal.replication.CatchUpMessage;
import dev.synod.internal.snapshot.SnapshotTransfer;
import dev.synod.paxos.EpochMessage;
import dev.synod.paxos.LoggedEpochChange;
import dev.synod.paxos.LoggedEpochConsensus;
import dev.synod.paxos.Message;
import java.util.Optional;

/** Names the messages that show a run has left the common path. */
final class RarePaths {
  private RarePaths() {}

  static Optional<String> of(Message message) {
    if (message instanceof LoggedEpochChange.Nack) {
      return Optional.of("NACK");
    }
    if (message instanceof EpochMessage.State state && state.more()) {
      return Optional.of("STATE in pages");
    }
    if (message instanceof EpochMessage.State state && state.decided() >= state.from()) {
      return Optional.of("new leader behind a follower");
    }
    if (message instanceof LoggedEpochConsensus.Learn) {
      return Optional.of("catch-up from the tail");
    }
    if (message instanceof CatchUpMessage.Forgotten) {
      return Optional.of("catch-up below a compacted log");
    }
    if (message instanceof SnapshotTransfer.Chunk chunk && chunk.offset() > 0) {
      return Optional.of("further chunk of a snapshot");
    }
    return Optional.empty();
  }
}
