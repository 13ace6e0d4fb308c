package dev.synod.testkit.internal.runtime;

import java.time.Duration;

/**
 * How a disk treats each operation that changes it.
 *
 * @param latency a sync blocks its lane for between a tenth of this and all of it
 * @param failure the probability of an I/O error, after which the change may still have landed
 * @param crash the probability that the process crashes instead
 */
public record DiskFaults(Duration latency, double failure, double crash) {
  public static final DiskFaults NONE = new DiskFaults(Duration.ofMillis(1), 0, 0);
}
