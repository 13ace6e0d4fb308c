package dev.synod.internal.timers;

import static dev.synod.fixture.Cast.TUNING;
import static dev.synod.fixture.Cast.text;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AlarmTest {
  private static final long SECOND = 1_000_000;
  private static final long NOW = 1_000_000 * SECOND;
  private static final List<Long> DISTANCES =
      List.of(-3600 * SECOND, -SECOND, 0L, SECOND, 100 * SECOND);

  private final List<Long> offers = new ArrayList<>();
  private long clock;
  private long wakeAt;
  private Runnable wake = () -> {};

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void itOffersWhenDueAndAgainWhereverTheTimerAndTheClockStand(boolean leads) {
    long grace = leads ? 0 : micros(TUNING.retransmitAfter());
    AgreedTime time = AgreedTime.NONE.after(NOW);
    for (long dueIn : DISTANCES) {
      for (long clockAhead : DISTANCES) {
        long start = NOW + clockAhead;
        clock = start;
        offers.clear();
        var alarm =
            new Alarm(
                new Alarm.Host(() -> clock, () -> leads),
                TUNING,
                due -> offers.add(clock),
                this::sleep);
        var timer = new Timer("key", NOW + dueIn, 0, text("command"));
        alarm.review(timer, time);
        for (int wakings = 0; wakings < 6; wakings++) {
          clock = wakeAt;
          wake.run();
          alarm.review(timer, time);
        }

        long due = start + Math.max(0, time.until(timer.due(), start));
        assertThat(offers)
            .as("due in %d, with the clock %d ahead", dueIn, clockAhead)
            .hasSizeGreaterThan(2)
            .startsWith(due + grace)
            .doesNotHaveDuplicates();
      }
    }
  }

  private void sleep(Duration delay, Runnable step) {
    wakeAt = clock + micros(delay);
    wake = step;
  }

  private static long micros(Duration duration) {
    return duration.toNanos() / 1000;
  }
}
