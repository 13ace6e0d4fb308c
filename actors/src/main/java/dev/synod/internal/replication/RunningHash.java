package dev.synod.internal.replication;

import dev.synod.paxos.ProcessId;
import dev.synod.paxos.Value;
import java.util.ArrayList;
import java.util.List;
import org.apache.pekko.util.ByteIterator;

/**
 * A running hash of a log up to some slot, by which two logs that have forked are told apart.
 *
 * <p>A log that has been cut can no longer be compared slot by slot. But a fork takes a new epoch,
 * and parts at its first proposal or before. So the hash at each such slot is kept as a landmark.
 *
 * @param hash 0 until the first landmark, so that logs of format 1 agree wherever they were cut
 * @param landmarks the latest, oldest first
 */
public record RunningHash(long hash, List<Landmark> landmarks) {
  public static final RunningHash NONE = new RunningHash(0, List.of());

  static final int LANDMARKS_KEPT = 64;

  /** They hold the caller and number of the first batch. */
  private static final int LEADING_BYTES = 36;

  public record Landmark(long slot, long hash) {}

  /**
   * A value is known by its time, size and first batch: reading all of it would cost throughput.
   */
  public RunningHash after(long slot, Value value) {
    if (hash == 0 && !value.opensEpoch()) {
      return this;
    }
    long next = mix(mix(mix(hash, slot), value.time()), value.commands().size());
    ByteIterator bytes = value.commands().iterator();
    for (int read = 0; read < LEADING_BYTES && bytes.hasNext(); read++) {
      next = mix(next, bytes.getByte());
    }
    if (value.next().isPresent()) {
      for (ProcessId voter : value.next().get().voters()) {
        next = mix(next, voter.disk());
      }
    }
    next |= 1;
    if (!value.opensEpoch()) {
      return new RunningHash(next, landmarks);
    }
    var more =
        new ArrayList<>(
            landmarks.subList(landmarks.size() < LANDMARKS_KEPT ? 0 : 1, landmarks.size()));
    more.add(new Landmark(slot, next));
    return new RunningHash(next, List.copyOf(more));
  }

  /** Whether this history, which ends at that slot, is certainly no prefix of the longer one. */
  boolean departsFrom(RunningHash longer, long slot) {
    long from = Math.max(completeFrom(), longer.completeFrom());
    return !between(from, slot).equals(longer.between(from, slot));
  }

  private long completeFrom() {
    return landmarks.size() < LANDMARKS_KEPT ? 0 : landmarks.get(0).slot();
  }

  private List<Landmark> between(long first, long last) {
    return landmarks.stream().filter(mark -> mark.slot() >= first && mark.slot() <= last).toList();
  }

  private static long mix(long hash, long word) {
    long mixed = (hash ^ word) * 0x9E3779B97F4A7C15L;
    return mixed ^ (mixed >>> 29);
  }
}
