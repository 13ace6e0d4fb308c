package dev.synod.internal.builtin.lease;

import java.util.function.LongSupplier;

/**
 * Until when a session's leases are certainly held. Only the {@link LeaseKeeper} moves it. Any
 * thread reads it against the clock, so the answer is right after a pause, before any timer fires.
 */
final class LeaseDeadline {
  private final LongSupplier clock;
  private volatile long time;
  private volatile boolean cancelled;

  LeaseDeadline(LongSupplier clock, long time) {
    this.clock = clock;
    this.time = time;
  }

  boolean isAhead() {
    return !cancelled && clock.getAsLong() - time < 0;
  }

  long time() {
    return time;
  }

  /** Never moves it back. */
  void extendTo(long later) {
    if (later - time > 0) {
      time = later;
    }
  }

  void cancel() {
    cancelled = true;
  }

  boolean isCancelled() {
    return cancelled;
  }
}
