package dev.synod.internal.replica;

import dev.synod.internal.audit.AuditRecord.Stuck;
import dev.synod.internal.audit.Position;
import dev.synod.internal.log.ReplicaReport;
import dev.synod.internal.replica.Standing.Following;
import dev.synod.internal.replica.Standing.Rewinding;
import dev.synod.internal.replica.Standing.Stalled;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The commands that the log has taken back, and how a replica starts over without them. */
final class Rewinds {
  private static final Logger LOG = LoggerFactory.getLogger(Replica.class);
  private static final long NEVER = Long.MAX_VALUE;

  private final String group;
  private final AuditActions replica;
  private final NavigableMap<Long, List<Stuck>> skipped = new TreeMap<>();
  private long redoThrough;

  /** A snapshot from this slot up to {@code redoThrough} holds a command that is now skipped. */
  private long spoiltFrom = NEVER;

  Rewinds(String group, AuditActions replica) {
    this.group = group;
    this.replica = replica;
  }

  /** Up to this slot it goes over the log again, and the digests that it meets are outdated. */
  long redoThrough() {
    return redoThrough;
  }

  List<Stuck> skippedIn(long slot) {
    return skipped.getOrDefault(slot, List.of());
  }

  boolean isSkipped(Position position) {
    return skippedIn(position.slot()).stream().anyMatch(gone -> gone.position().equals(position));
  }

  /** The log takes the command back at this slot. Returns the replica's standing after that. */
  Standing skip(Stuck command, long slot, Standing standing) {
    long from = command.position().slot();
    List<Stuck> known = skipped.computeIfAbsent(from, unused -> new ArrayList<>());
    if (known.contains(command)) {
      return standing;
    }
    known.add(command);
    LOG.warn("\"{}\" skips a command in slot {}: {}", group, from, command.reason());
    if (standing instanceof Rewinding) {
      return rewind(slot, Math.min(spoiltFrom, from));
    }
    boolean hasMetIt =
        standing instanceof Following
            || (standing instanceof Stalled stalled
                && !stalled.report().position().isBefore(command.position()));
    return hasMetIt ? rewind(slot, from) : standing;
  }

  /** Has the replica build its state again, as far as this slot. */
  Standing startOver(long slot) {
    return rewind(slot, NEVER);
  }

  void uponRestored(long slot) {
    skipped.headMap(slot, true).clear();
  }

  boolean spoilsSnapshotOf(long slot) {
    return slot >= spoiltFrom && slot < redoThrough;
  }

  /** The replica has followed the log to the end of this slot. */
  void uponFollowed(long slot) {
    if (slot == redoThrough) {
      // Or each restart would go over it all again.
      replica.takeSnapshot();
    }
  }

  private Standing rewind(long slot, long spoilt) {
    spoiltFrom = spoilt;
    redoThrough = slot;
    replica.tellLog(new ReplicaReport.Rewind());
    return new Rewinding();
  }
}
