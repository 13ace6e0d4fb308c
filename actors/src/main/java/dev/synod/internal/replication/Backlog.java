package dev.synod.internal.replication;

import dev.synod.paxos.ProcessId;
import dev.synod.paxos.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The slots that the log has dropped and a peer is yet to be sent. Without them, a peer that takes
 * longer over a snapshot than the log takes to be cut would fetch one snapshot after another.
 */
final class Backlog {
  private static final int PATIENCE_ROUNDS = 30;

  /** A peer has, or is getting, all up to that slot. */
  private record Need(long after, int idleRounds) {}

  private final Map<ProcessId, Need> needs = new HashMap<>();

  /** The slots that follow {@link #floor}. */
  private final List<Value> values = new ArrayList<>();

  private final AtomicLong nodeBytes;
  private final long nodeLimit;
  private long floor;
  private long bytes;

  /** {@code nodeBytes} counts the backlogs of all groups. */
  Backlog(AtomicLong nodeBytes, long nodeLimit) {
    this.nodeBytes = nodeBytes;
    this.nodeLimit = nodeLimit;
  }

  /** That peer will ask for the slots after this one. */
  void keepFor(ProcessId peer, long after) {
    needs.put(peer, new Need(after, 0));
    trim();
  }

  void release(ProcessId peer) {
    if (needs.remove(peer) != null) {
      trim();
    }
  }

  /** Forgets the peers that have long been silent. */
  void uponRound() {
    needs.replaceAll((peer, need) -> new Need(need.after(), need.idleRounds() + 1));
    needs.values().removeIf(need -> need.idleRounds() > PATIENCE_ROUNDS);
    trim();
  }

  /** Takes what the log drops after that slot. Beyond the limit, the peers have to start over. */
  void add(long after, List<Value> dropped, long limitBytes) {
    if (needs.isEmpty() || dropped.isEmpty()) {
      return;
    }
    if (after != floor + values.size()) {
      drop(values.size());
      floor = after;
    }
    values.addAll(dropped);
    count(weightOf(dropped));
    trim();
    if (bytes > limitBytes || nodeBytes.get() > nodeLimit) {
      clear();
    }
  }

  void clear() {
    needs.clear();
    trim();
  }

  private void count(long more) {
    bytes += more;
    nodeBytes.addAndGet(more);
  }

  @Nullable Value valueOf(long slot) {
    return slot <= floor || slot > floor + values.size()
        ? null
        : values.get((int) (slot - floor - 1));
  }

  private void trim() {
    long needed = needs.values().stream().mapToLong(Need::after).min().orElse(Long.MAX_VALUE);
    drop((int) Math.max(0, Math.min(needed - floor, values.size())));
  }

  private void drop(int count) {
    List<Value> gone = values.subList(0, count);
    count(-weightOf(gone));
    gone.clear();
    floor += count;
  }

  private static long weightOf(List<Value> values) {
    return values.stream().mapToLong(Value::weight).sum();
  }
}
