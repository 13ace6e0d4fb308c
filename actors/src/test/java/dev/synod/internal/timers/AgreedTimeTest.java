package dev.synod.internal.timers;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class AgreedTimeTest {
  private static final long SECOND = 1_000_000;
  private static final long YEAR = 365L * 86_400 * SECOND;
  private static final long START = 60 * YEAR;

  @Test
  void itNeverGoesBackNorRunsAwayWhateverTheStampsFallBackBy() {
    var random = new Random(1);
    AgreedTime time = AgreedTime.NONE;
    long right = START;
    for (int slot = 0; slot < 100_000; slot++) {
      right += random.nextLong(10 * SECOND);
      long error = List.of(0L, SECOND, 60 * SECOND, 10 * YEAR, right).get(slot / 50 % 5);
      AgreedTime next = time.after(right - error);
      assertThat(next.now()).isBetween(time.now(), right);
      assertThat(error == 0 ? right : next.now()).isEqualTo(next.now());
      time = next;
    }
  }

  @Test
  void aTimerFiresWhenItSaysAndNotEarlyHoweverFarTheClockIsBehind() {
    var random = new Random(2);
    for (int run = 0; run < 1000; run++) {
      long clock = START - List.of(0L, 3 * SECOND, 20 * SECOND, YEAR).get(run % 4);
      long began = clock;
      AgreedTime time = AgreedTime.NONE.after(START).after(clock);
      long delay = 1 + random.nextLong(60 * SECOND);
      long due = time.now() + delay;
      for (int slots = 0; time.now() < due; slots++) {
        assertThat(slots).isLessThan(16);
        clock += Math.max(0, time.until(due, clock));
        time = time.after(clock);
      }
      assertThat(clock - began).isBetween(delay, delay + delay / 14 + 20 * SECOND);
    }
  }
}
