package dev.synod.benchmarks.node;

import java.io.Serializable;

/** The calls that completed in one interval of a load. */
public record Sample(long calls, double seconds, double p50Ms, double p99Ms, double maxMs)
    implements Serializable {
  public long opsPerSecond() {
    return Math.round(calls / seconds);
  }
}
