package dev.synod.internal.timers;

import dev.synod.internal.Tuning;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Sleeps until a replica's first timer is due, and then offers {@link TimersDue} to the log until
 * it has fired. The leader's replica does so at once. The others stand in after a while, since the
 * leader may not run the machine.
 */
public final class Alarm {
  /** A wall clock may be set while it sleeps. Waking sends and stores nothing. */
  private static final long LONGEST_SLEEP_MICROS = 60_000_000;

  /** It looks again once the agreed time has come so much further, which may have been a jump. */
  private static final long LOOK_AGAIN_MICROS = 1_000_000;

  /**
   * What an alarm needs of its node.
   *
   * @param clock what this node would stamp on a slot
   */
  public record Host(LongSupplier clock, BooleanSupplier leads) {}

  private final Host host;
  private final Tuning tuning;
  private final Consumer<TimersDue> log;
  private final BiConsumer<Duration, Runnable> sleep;
  private @Nullable Timer awaited;
  private Duration retry;
  private long lookAgainAt = Long.MAX_VALUE;
  private boolean woken;
  private boolean leaderHadItsTurn;

  /** {@code sleep} replaces the last sleep, and must follow the step with a {@link #review}. */
  public Alarm(
      Host host, Tuning tuning, Consumer<TimersDue> log, BiConsumer<Duration, Runnable> sleep) {
    this.host = host;
    this.tuning = tuning;
    this.log = log;
    this.sleep = sleep;
    retry = tuning.retransmitAfter();
  }

  @SuppressWarnings("ReferenceEquality") // It runs after each slot, and a timer is never copied.
  public void review(@Nullable Timer next, AgreedTime time) {
    boolean isNew = next != awaited;
    awaited = next;
    if (next == null || !(isNew || woken || time.now() >= lookAgainAt)) {
      return;
    }
    woken = false;
    if (isNew) {
      leaderHadItsTurn = false;
      retry = tuning.retransmitAfter();
    }
    long micros = time.until(next.due(), host.clock().getAsLong());
    lookAgainAt = micros > 0 ? time.now() + LOOK_AGAIN_MICROS : Long.MAX_VALUE;
    if (micros > 0) {
      sleepFor(Duration.of(Math.min(micros, LONGEST_SLEEP_MICROS), ChronoUnit.MICROS));
    } else if (!leaderHadItsTurn && !host.leads().getAsBoolean()) {
      // Also for one that is long overdue: a replica that is catching up meets many that have
      // fired.
      leaderHadItsTurn = true;
      sleepFor(tuning.retransmitAfter());
    } else {
      log.accept(new TimersDue(next.due()));
      sleepFor(retry);
      retry = tuning.backOff(retry);
    }
  }

  private void sleepFor(Duration delay) {
    sleep.accept(delay, () -> woken = true);
  }
}
