package dev.synod.internal.digest;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonIdentityInfo;
import com.fasterxml.jackson.annotation.ObjectIdGenerators;
import dev.synod.fixture.Serializing;
import dev.synod.fixture.Serializing.Json;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;

/** States whose copies show the same values, and would still act otherwise on later commands. */
class HiddenLossTest {
  private static final Serializing PEKKO = new Serializing("");

  static final class Order {
    long paid;
  }

  @JsonIdentityInfo(generator = ObjectIdGenerators.IntSequenceGenerator.class)
  static final class Identified {
    long paid;
  }

  record Box(Order order) {}

  record Orders(Map<String, Order> byId, List<Order> queue, Set<Order> open, List<Box> boxes)
      implements Json {}

  record IdentifiedOrders(Map<String, Identified> byId, List<Identified> queue) implements Json {}

  record Lists(List<String> first, List<String> second, Map<String, List<String>> byName)
      implements Json {}

  record Counters(List<AtomicLong> counters) implements Json {}

  record Revision(int number, List<String> lines, Map<String, List<String>> notes) {}

  record History(Map<String, Revision> latest, List<Revision> all) implements Json {}

  record Dice(Random random) implements Json {}

  record Holder(Object value) {}

  record Stamped(Timestamp at) implements Json {}

  @AfterAll
  static void stop() {
    PEKKO.close();
  }

  @Test
  void aChangeableObjectInTwoPlacesIsReported() {
    var order = new Order();
    var box = new Box(order);
    var list = new ArrayList<>(List.of("a"));
    var counter = new AtomicLong();

    assertThat(difference(new Orders(Map.of("k", order), List.of(order), Set.of(), List.of())))
        .hasValueSatisfying(
            text -> assertThat(text).startsWith("Orders.queue[0] is an Order that the state also"));
    assertThat(
            List.of(
                new Orders(Map.of(), List.of(order, order), Set.of(), List.of()),
                new Orders(Map.of("k", order), List.of(), Set.of(order), List.of()),
                new Orders(Map.of(), List.of(), Set.of(), List.of(box, box)),
                new Lists(list, list, Map.of()),
                new Lists(List.of(), List.of(), Map.of("ann", list, "bob", list)),
                new Counters(List.of(counter, counter))))
        .allSatisfy(state -> assertThat(difference(state).orElse("")).contains("came back as two"));
  }

  @Test
  void sharingThatIsKeptOrHarmlessIsAccepted() {
    var identified = new Identified();
    var frozen = List.of("a");
    var lines = new ArrayList<>(frozen);
    var first = new Revision(1, lines, Map.of("ann", new ArrayList<>(frozen)));
    var second = new Revision(2, lines, first.notes());

    assertThat(
            List.of(
                new IdentifiedOrders(Map.of("k", identified), List.of(identified)),
                new Orders(Map.of("k", new Order()), List.of(new Order()), Set.of(), List.of()),
                new Lists(frozen, frozen, Map.of("ann", frozen)),
                new History(Map.of("k", second), List.of(first, second))))
        .allSatisfy(state -> assertThat(difference(state)).isEmpty());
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
