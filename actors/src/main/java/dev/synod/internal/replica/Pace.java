package dev.synod.internal.replica;

import java.time.Duration;
import java.util.function.LongSupplier;

/**
 * When a check of a changed state is next due: soon after the writes pause, less often while they
 * go on, and never so often that it takes more than a fiftieth of the replica's time.
 */
final class Pace {
  private static final long WHEN_QUIET = Duration.ofSeconds(1).toNanos();
  private static final long WHEN_BUSY = Duration.ofSeconds(5).toNanos();
  private static final int REST_FOR_EACH_EFFORT = 50;

  private final LongSupplier clock;
  private boolean changed;
  private long lastEnded;
  private long effort;

  Pace(LongSupplier clock) {
    this.clock = clock;
    lastEnded = clock.getAsLong() - WHEN_QUIET;
  }

  void noteChange() {
    changed = true;
  }

  boolean hasChanged() {
    return changed;
  }

  boolean isDue(boolean quiet) {
    return changed
        && sinceLast() >= Math.max(REST_FOR_EACH_EFFORT * effort, quiet ? WHEN_QUIET : WHEN_BUSY);
  }

  long sinceLast() {
    return clock.getAsLong() - lastEnded;
  }

  long lastEffort() {
    return effort;
  }

  /** Something else has done what a check would. */
  void noteChecked() {
    changed = false;
  }

  void check(Runnable check) {
    long began = clock.getAsLong();
    changed = false;
    try {
      check.run();
    } finally {
      lastEnded = clock.getAsLong();
      effort = lastEnded - began;
    }
  }
}
