package dev.synod.internal.membership.identity;

import dev.synod.paxos.ProcessId;
import java.util.List;

/**
 * A point in the life of one disk. A voter stores a new one whenever it starts or has written, and
 * its peers keep the highest. Finding that they know a later one than it recovered, it knows that
 * it was started from an old copy.
 */
public record DiskGeneration(ProcessId process, long generation, long incarnation) {
  public static long highest(ProcessId process, List<DiskGeneration> points) {
    return points.stream()
        .filter(point -> point.process().equals(process))
        .mapToLong(DiskGeneration::generation)
        .max()
        .orElse(0);
  }
}
