package dev.synod.internal.log;

import dev.synod.internal.snapshot.Snapshot;
import dev.synod.paxos.Value;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The latest durable snapshot, the chosen slots that follow it, and how far a replica has read. */
final class Tail {
  private static final long NOTHING = -1;

  private final NavigableMap<Long, Value> values = new TreeMap<>();
  private @Nullable Snapshot snapshot;
  private long delivered = NOTHING;
  private long bytes;
  private long undeliveredBytes;

  boolean hasSnapshot() {
    return snapshot != null;
  }

  Snapshot snapshot() {
    return Objects.requireNonNull(snapshot);
  }

  long floor() {
    return snapshot == null ? 0 : snapshot.slot();
  }

  long last() {
    return values.isEmpty() ? floor() : values.lastKey();
  }

  long delivered() {
    return delivered;
  }

  long bytes() {
    return bytes;
  }

  long deliveredBytes() {
    return bytes - undeliveredBytes;
  }

  long snapshotBytes() {
    return snapshot == null ? 0 : snapshot.size();
  }

  void add(long slot, Value value) {
    if (slot > last()) {
      values.put(slot, value);
      bytes += value.weight();
      undeliveredBytes += value.weight();
    }
  }

  void compact(Snapshot newer) {
    snapshot = newer;
    while (!values.isEmpty() && values.firstKey() <= newer.slot()) {
      Map.Entry<Long, Value> dropped = values.pollFirstEntry();
      bytes -= dropped.getValue().weight();
      if (dropped.getKey() > delivered) {
        undeliveredBytes -= dropped.getValue().weight();
      }
    }
  }

  void rewind() {
    delivered = NOTHING;
    undeliveredBytes = bytes;
  }

  /** What the replica needs next, if that is here and no later than {@code limit}. */
  @Nullable Delivery next(long limit) {
    if (snapshot != null && delivered < snapshot.slot()) {
      delivered = snapshot.slot();
      return new Delivery.Restore(snapshot);
    }
    Value value = delivered < limit ? values.get(delivered + 1) : null;
    if (value == null) {
      return null;
    }
    undeliveredBytes -= value.weight();
    return new Delivery.Deliver(++delivered, value);
  }
}
