package dev.synod.internal.log;

import dev.synod.internal.protocol.Batch;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The backups that wait for a snapshot which holds all that was acknowledged before they asked. */
final class Exports {
  private static final long UNKNOWN = -1;

  private static final class Waiting {
    final OrderedLog.Export export;
    long slot = UNKNOWN;
    boolean snapshotAsked;

    Waiting(OrderedLog.Export export) {
      this.export = export;
    }
  }

  private final Map<Batch.Id, Waiting> byId = new LinkedHashMap<>();

  /** Returns whether the leader has yet to name the slot. */
  boolean add(OrderedLog.Export export) {
    Waiting waiting = byId.computeIfAbsent(export.id(), unused -> new Waiting(export));
    return waiting.slot == UNKNOWN && export.withMajority();
  }

  void assign(Batch.Id id, long readIndex) {
    Waiting waiting = byId.get(id);
    if (waiting != null && waiting.slot == UNKNOWN) {
      waiting.slot = readIndex;
    }
  }

  /** The log has recovered, and may have delivered or stored more. */
  void review(Tail tail, @Nullable ReplicaFeed replica) {
    if (byId.isEmpty()) {
      return;
    }
    for (Waiting waiting : byId.values()) {
      if (waiting.slot == UNKNOWN && !waiting.export.withMajority()) {
        waiting.slot = tail.last();
      }
      if (waiting.slot == UNKNOWN) {
        continue;
      }
      if (tail.floor() >= waiting.slot) {
        waiting.export.result().complete(tail.snapshot());
      } else if (replica != null && tail.delivered() >= waiting.slot && !waiting.snapshotAsked) {
        waiting.snapshotAsked = true;
        replica.send(
            waiting.export.withMajority() ? new Delivery.TakeSnapshot() : new Delivery.Salvage());
      }
    }
    byId.values().removeIf(waiting -> waiting.export.result().isDone());
  }
}
