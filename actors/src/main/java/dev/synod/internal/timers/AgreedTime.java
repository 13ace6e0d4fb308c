package dev.synod.internal.timers;

import java.time.Instant;
import java.time.temporal.ChronoUnit;

/**
 * A machine's time, in microseconds since 1970. It depends only on the stamps that leaders have put
 * on the slots, and is the highest so far. Should the stamps fall far back, as when a wrong clock
 * is corrected, it advances a little slower than they do until they have caught up. Standing still
 * instead would stop every timer for as long as the clock was wrong by.
 *
 * @param now 0 while no slot has had a stamp, as none of format 1 has
 * @param lastStamp the latest slot's
 */
public record AgreedTime(long now, long lastStamp) {
  public static final AgreedTime NONE = new AgreedTime(0, 0);

  /**
   * A smaller lag is waited out. In a larger one no stamp counts for more, since it may be a jump.
   */
  private static final long STEP = 5_000_000;

  private static final int SLOWER_BY = 16;

  public AgreedTime after(long stamp) {
    if (stamp <= 0) {
      return this;
    }
    if (!isFarBehind(stamp)) {
      return new AgreedTime(Math.max(now, stamp), stamp);
    }
    long elapsed = Math.max(0, Math.min(stamp - lastStamp, STEP));
    return new AgreedTime(now + elapsed - elapsed / SLOWER_BY, stamp);
  }

  /** In how many microseconds a slot is needed for the time to reach {@code due}, by that clock. */
  long until(long due, long clock) {
    if (due <= now) {
      return 0;
    }
    if (!isFarBehind(clock)) {
      return due - clock;
    }
    long elapsed = clock - lastStamp;
    long left = due - now;
    return elapsed < -STEP ? 0 : Math.min(STEP, left + left / (SLOWER_BY - 1) + 1) - elapsed;
  }

  public Instant instant() {
    return Instant.EPOCH.plus(now, ChronoUnit.MICROS);
  }

  private boolean isFarBehind(long stamp) {
    return stamp < now - STEP;
  }
}
