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

  @ParameterizedTest
  @ValueSource(longs = {2, 50, 61, 3600})
  void aSlotThatShowsTheClocksWereSetForwardBringsItForward(long seconds) {
    clock = NOW;
    var alarm =
        new Alarm(
            new Alarm.Host(() -> clock, () -> true), TUNING, due -> offers.add(clock), this::sleep);
    var timer = new Timer("key", NOW + seconds * SECOND, 0, text("command"));
    AgreedTime time = AgreedTime.NONE.after(NOW);
    alarm.review(timer, time);
    wakeAt = Long.MAX_VALUE;

    clock = timer.due() - 1000;
    alarm.review(timer, time.after(clock));

    assertThat(wakeAt).isEqualTo(timer.due());
  }

  private void sleep(Duration delay, Runnable step) {
    wakeAt = clock + micros(delay);
    wake = step;
  }

  private static long micros(Duration duration) {
    return duration.toNanos() / 1000;
  }
}
