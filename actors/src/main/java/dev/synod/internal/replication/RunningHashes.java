package dev.synod.internal.replication;

import dev.synod.paxos.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;

/** The {@link RunningHash} at each slot that a log still holds, worked out when it is asked for. */
final class RunningHashes {
  private final LongFunction<Value> valueAt;

  /** The first is that of the snapshot. */
  private final List<RunningHash> known = new ArrayList<>(List.of(RunningHash.NONE));

  private long snapshot;

  RunningHashes(LongFunction<Value> valueAt) {
    this.valueAt = valueAt;
  }

  void beginAt(long slot, RunningHash history) {
    if (slot > snapshot) {
      snapshot = slot;
      known.clear();
      known.add(history);
    }
  }

  /** Empty for a slot that is not held, and while the snapshot at the floor has yet to be read. */
  Optional<RunningHash> at(long slot, long floor, long decided) {
    if (floor != snapshot || slot < floor || slot > decided) {
      return Optional.empty();
    }
    for (long next = snapshot + known.size(); next <= slot; next++) {
      known.add(known.get(known.size() - 1).after(next, valueAt.apply(next)));
    }
    return Optional.of(known.get((int) (slot - snapshot)));
  }
}
