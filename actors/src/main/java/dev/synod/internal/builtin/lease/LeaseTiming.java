package dev.synod.internal.builtin.lease;

import java.time.Duration;

/**
 * The three durations of a Pekko lease.
 *
 * @param timeout how long after the last renewal that it saw the leader frees a lease
 * @param interval how often a holder renews
 * @param operationTimeout the longest that acquiring or releasing takes
 */
public record LeaseTiming(Duration timeout, Duration interval, Duration operationTimeout) {
  /** No clock may run more than this many times as fast as another. */
  public static final double MAX_CLOCK_RATIO = 1.1;

  private static final Duration LONGEST = Duration.ofDays(1);
  private static final Duration LONGEST_INTERVAL = Duration.ofSeconds(1);

  public LeaseTiming {
    check("heartbeat-timeout", timeout, Duration.ofSeconds(1), LONGEST);
    check("heartbeat-interval", interval, Duration.ofMillis(10), timeout.dividedBy(2));
    check("lease-operation-timeout", operationTimeout, Duration.ofMillis(10), LONGEST);
  }

  /** With an interval that suits the timeout: a ninth of it, and at most a second. */
  public static LeaseTiming of(Duration timeout, Duration operationTimeout) {
    Duration ninth = timeout.dividedBy(9);
    return new LeaseTiming(
        timeout,
        ninth.compareTo(LONGEST_INTERVAL) < 0 ? ninth : LONGEST_INTERVAL,
        operationTimeout);
  }

  /**
   * How long after sending a renewal its sender may rely on it. On the leader's clock that is at
   * most 88% of the timeout, and the rest is the holder's time to stop.
   */
  long holdNanos() {
    return timeout.toNanos() / 5 * 4;
  }

  private static void check(String key, Duration value, Duration least, Duration most) {
    if (value.compareTo(least) < 0 || value.compareTo(most) > 0) {
      throw new IllegalArgumentException(
          "A lease's %s must be from %d ms to %d ms, not %d ms"
              .formatted(key, least.toMillis(), most.toMillis(), value.toMillis()));
    }
  }
}
