package dev.synod.internal.digest;

import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.fixture.Serializing;
import dev.synod.fixture.Serializing.Json;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** States whose copies show the same values, and would still act otherwise on later commands. */
class HiddenLossTest {
  private static final Serializing PEKKO = new Serializing("");

  record Cache(Map<String, Integer> entries) implements Json {}

  record Times(List<ZonedDateTime> list, Set<ZonedDateTime> set, @Nullable OffsetDateTime offset)
      implements Json {}

  record Dice(Random random) implements Json {}

  record Holder(Object value) {}

  record Stamped(Timestamp at) implements Json {}

  @AfterAll
  static void stop() {
    PEKKO.close();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 5})
  void aMapInAccessOrderIsReportedAndKeepsItsOrder(int size) {
    var recent = new LinkedHashMap<String, Integer>(16, 0.75f, true);
    IntStream.range(0, size).forEach(key -> recent.put("k" + key, key));
    List<String> order = List.copyOf(recent.keySet());
    assertThat(difference(new Cache(recent)).orElse(""))
        .startsWith("Cache.entries was a map in access order");
    assertThat(difference(new Cache(Collections.synchronizedMap(recent))).isPresent())
        .isEqualTo(size >= 2);
    assertThat(recent.keySet()).containsExactlyElementsOf(order);
    assertThat(difference(new Cache(new LinkedHashMap<>(recent)))).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"Z", "UTC", "Etc/UTC", "GMT", "UT", "+01:00", "Europe/London"})
  void aTimeIsAcceptedOnlyIfItComesBackEqual(String zone) {
    var at = Instant.EPOCH.atZone(ZoneId.of(zone));
    for (Object state :
        List.of(
            new Times(List.of(at), Set.of(), null),
            new Times(List.of(), Set.of(at), null),
            new Times(List.of(), Set.of(), at.toOffsetDateTime()))) {
      assertThat(difference(state).isEmpty())
          .as("%s", state)
          .isEqualTo(state.equals(PEKKO.copy(state)));
    }
  }

  @Test
  void aGeneratorMustComeBackAtItsPosition() {
    assertThat(difference(new Dice(new Random(1))).orElse("")).startsWith("Dice.random was");

    var advanced = new Random(1);
    advanced.nextInt();
    assertThat(compare(advanced, new Random(1))).isPresent();
    assertThat(compare(new SplittableRandom(1), new SplittableRandom(2))).isPresent();
    assertThat(compare(new Random(1), new Random(1))).isEmpty();
    assertThat(compare(new ReentrantLock(), new ReentrantLock())).isEmpty();
  }

  @Test
  void aTimestampMustKeepItsNanoseconds() {
    assertThat(difference(new Stamped(Timestamp.from(Instant.ofEpochSecond(1, 123_456_789)))))
        .hasValueSatisfying(text -> assertThat(text).contains("nanoseconds"));
    assertThat(difference(new Stamped(Timestamp.from(Instant.ofEpochMilli(1123))))).isEmpty();
  }

  private static Optional<String> difference(Object state) {
    return ReadBack.difference(state, PEKKO.copy(state));
  }

  private static Optional<String> compare(Object original, Object copy) {
    return ReadBack.difference(new Holder(original), new Holder(copy));
  }
}
