package dev.synod.internal.digest;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonIdentityInfo;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.annotation.ObjectIdGenerators;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.synod.fixture.Serializing;
import dev.synod.fixture.Serializing.Json;
import java.math.BigDecimal;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.pcollections.HashTreePMap;

/** Each value goes through Pekko's Jackson serializer, as a user's state does. */
class ReadBackTest {
  private static final Serializing PEKKO = new Serializing("");

  record Credit(long amount) {}

  record Untyped(Object value) implements Json {}

  record Jobs(Map<String, Integer> jobs) implements Json {}

  record SortedJobs(SortedMap<String, Integer> jobs) implements Json {}

  record Names(Set<String> names) implements Json {}

  record Loose(Collection<String> names) implements Json {}

  record Line(Queue<String> line) implements Json {}

  record Heap(PriorityQueue<String> line) implements Json {}

  record Teams(Set<Jobs> teams) implements Json {}

  record Meeting(ZonedDateTime at) implements Json {}

  record Terse(@JsonInclude(JsonInclude.Include.NON_EMPTY) List<String> tags) implements Json {}

  record Forgetful(String kept, @JsonProperty(access = JsonProperty.Access.WRITE_ONLY) long balance)
      implements Json {}

  record Ledger(Set<Forgetful> accounts) implements Json {}

  record Resorted(SortedMap<String, Integer> jobs) implements Json {
    Resorted {
      var sorted = new TreeMap<String, Integer>(Comparator.comparing(String::length));
      sorted.putAll(jobs);
      jobs = sorted;
    }
  }

  static class Animal {
    String name = "rex";
  }

  static final class Dog extends Animal {
    int tricks = 3;
  }

  record Kennel(List<Animal> animals, Set<Animal> strays) implements Json {}

  static final class Code {
    private final String text;
    private int uses;

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    Code(String text) {
      this.text = text;
    }

    @JsonValue
    String text() {
      return uses++ < 0 ? "" : text;
    }
  }

  @JsonIdentityInfo(generator = ObjectIdGenerators.IntSequenceGenerator.class)
  static final class Town implements Json {
    String name;
    Set<Town> roads = new HashSet<>();
  }

  static final class Everything implements Json {
    final Object lock = new Object();
    transient String cache = "warm";
    Optional<String> unset = null;
    Optional<String> set = Optional.of("x");
    AtomicLong counter = new AtomicLong(4);
    BigDecimal price = new BigDecimal("19.90");
    double ratio = Double.NaN;
    float share = 0.1f;
    char initial = 'x';
    byte[] photo = {1, 2};
    long[] readings = {1, 2};
    String[] words = {"a", null};
    UUID id = new UUID(1, 2);
    URI home = URI.create("urn:paxos");
    Locale locale = Locale.UK;
    Instant at = Instant.ofEpochSecond(5, 6);
    ZonedDateTime utc = at.atZone(ZoneOffset.UTC);
    LocalDateTime local = LocalDateTime.of(2020, 1, 2, 3, 4);
    Duration span = Duration.ofMillis(1500);
    scala.concurrent.duration.FiniteDuration scalaSpan =
        scala.concurrent.duration.FiniteDuration.create(2000, TimeUnit.MILLISECONDS);
    Specimens.Suit suit = Specimens.Suit.HEARTS;
    Map<Specimens.Suit, Integer> bySuit = new EnumMap<>(Map.of(suit, 1));
    Set<Specimens.Suit> suits = EnumSet.allOf(Specimens.Suit.class);
    Map<Long, String> concurrent = new ConcurrentHashMap<>(Map.of(1L, "a", 2L, "b"));
    Map<String, Integer> persistent = HashTreePMap.singleton("a", 1);
    Map<String, Integer> frozen = Collections.unmodifiableMap(new TreeMap<>(Map.of("a", 1)));
    Map<String, Object> untyped = Map.of("n", 5L, "list", List.of(1L, "b", 0.5));
    Collection<Integer> view = new HashMap<>(Map.of("a", 1, "b", 2)).values();
    Deque<String> deque = new ArrayDeque<>(List.of("a", "b"));
    LinkedHashSet<String> arrivals = new LinkedHashSet<>(List.of("b", "a"));
    Map.Entry<String, Integer> entry = Map.entry("a", 1);
    Code code = new Code("GR");
    JsonNode json =
        JsonNodeFactory.instance.objectNode().put("n", 5L).putNull("none").put("t", "x");
    JsonNode noJson = null;
  }

  record Mailing(org.apache.pekko.actor.typed.ActorRef<String> to) implements Json {}

  @AfterAll
  static void stop() {
    PEKKO.close();
  }

  @Test
  void whatLosesNothingIsAccepted() {
    assertAccepted(new Everything());
    assertAccepted(new SortedJobs(new TreeMap<>(Map.of("b", 1, "a", 2))));
    assertAccepted(new Heap(new PriorityQueue<>(List.of("c", "a", "b"))));
    assertAccepted(new Resorted(new TreeMap<>(Map.of("bb", 1, "ccc", 2, "a", 3))));
    assertAccepted(
        new Kennel(
            List.of(new Animal()),
            Stream.generate(Animal::new).limit(2).collect(Collectors.toSet())));
    assertAccepted(new Loose(List.of("b", "a")));
  }

  @Test
  void anActorRefIsTheSameAfterItsActorHasStopped() {
    var probe = PEKKO.kit.<String>createTestProbe();
    var state = new Mailing(probe.ref());
    assertAccepted(state);
    probe.stop();
    assertAccepted(state);
    assertThat(Digest.of(state))
        .isNotEqualTo(Digest.of(new Mailing(PEKKO.kit.<String>createTestProbe().ref())));
  }

  @Test
  void aCycleThatJacksonKeepsIsAccepted() {
    List<Town> towns = Stream.generate(Town::new).limit(20).toList();
    for (int i = 0; i < towns.size(); i++) {
      towns.get(i).name = "town" + i;
      towns.get(i).roads.addAll(towns.subList(i / 2, Math.min(i + 3, towns.size())));
    }
    assertAccepted(towns.get(0));
  }

  @Test
  void aLostClassIsNamedWithItsPlace() {
    assertThat(difference(new Untyped(Map.of("ann", List.of(1, new Credit(5))))))
        .isEqualTo(
            "Untyped.value[\"ann\"][1] was a Credit, and came back as a Map. Declare its"
                + " exact type, or annotate the declared type with @JsonTypeInfo.");
    assertThat(difference(new Kennel(List.of(new Dog()), Set.of())))
        .startsWith("Kennel.animals[0] was a Dog, and came back as an Animal.");
    assertThat(difference(new Kennel(List.of(), Set.of(new Dog()))))
        .startsWith("Kennel.strays{…} was a Dog");
    assertThat(difference(new Untyped(Map.of(5L, "a"))))
        .contains("was a Long, and came back as a String");
    for (Object value :
        List.of(
            new UUID(1, 2),
            Specimens.Suit.HEARTS,
            new BigDecimal("0.1"),
            Optional.of(1),
            new byte[] {1},
            new String[0])) {
      assertThat(difference(new Untyped(value)))
          .startsWith("Untyped.value was a")
          .contains("Declare its exact type");
    }
  }

  @Test
  void aLostValueIsNamedWithItsPlace() {
    assertThat(difference(new Forgetful("a", 100)))
        .startsWith("Forgetful.balance was 100, and came back as 0.");
    assertThat(difference(new Terse(List.of()))).contains("Terse.tags", "came back as null");
    assertThat(difference(new Meeting(Instant.EPOCH.atZone(ZoneId.of("Europe/Athens")))))
        .startsWith("Meeting.at was in the time zone Europe/Athens");
    assertThat(ReadBack.difference(List.of(1, 2), List.of(1)).orElseThrow())
        .contains("[1] was 2, and did not come back");
    assertThat(ReadBack.difference(Map.of("a", 1), Map.of("a", 1, "b", 2)).orElseThrow())
        .contains("\"b\", which was not there");
  }

  @Test
  void oneLossInALargeSetIsFound() {
    Set<Forgetful> accounts =
        IntStream.range(0, 5000)
            .mapToObj(i -> new Forgetful("a" + i, 0))
            .collect(Collectors.toSet());
    assertAccepted(new Ledger(accounts));
    accounts.add(new Forgetful("rich", 7));
    assertThat(difference(new Ledger(accounts))).startsWith("Ledger.accounts{…}.balance was 7");
  }

  @Test
  void aLongThatComesBackAsAnIntegerIsALossWhereItIsLookedUp() {
    assertAccepted(new Untyped(List.of(5L)));
    assertThat(ReadBack.difference(Set.of(5L), Set.of(5)).orElseThrow())
        .contains("was a Long, and came back as an Integer");
    assertThat(ReadBack.difference(Map.of(5L, "a"), Map.of(5, "a"))).isPresent();
  }

  @Test
  void aLostOrderIsFoundWhileTheStateIsEmpty() {
    assertThat(difference(new Jobs(new TreeMap<>())))
        .isEqualTo(
            "Jobs.jobs was a TreeMap, and came back as a LinkedHashMap, which is not sorted."
                + " Declare the field as TreeMap or SortedMap.");
    assertThat(difference(new Teams(Set.of(new Jobs(new TreeMap<>())))))
        .contains("TreeMap or SortedMap");
    assertThat(difference(new Jobs(Collections.synchronizedMap(new TreeMap<>()))))
        .contains("as SortedMap");
    assertThat(difference(new Names(new TreeSet<>()))).contains("TreeSet or SortedSet");
    assertThat(difference(new Names(Collections.unmodifiableSet(new TreeSet<>()))))
        .contains("as SortedSet");
    assertThat(difference(new Names(new LinkedHashSet<>()))).contains("as LinkedHashSet");
    assertThat(difference(new Loose(new HashSet<>()))).contains("as Set");
    assertThat(difference(new Line(new PriorityQueue<>()))).contains("as PriorityQueue");
    assertThat(difference(new Heap(new PriorityQueue<>(Comparator.reverseOrder()))))
        .contains("without its comparator");
    assertThat(difference(new SortedJobs(new TreeMap<>(String.CASE_INSENSITIVE_ORDER))))
        .contains("without its comparator");
    var recent =
        new LinkedHashMap<String, Integer>() {
          @Override
          protected boolean removeEldestEntry(Map.Entry<String, Integer> eldest) {
            return size() > 10;
          }
        };
    assertThat(difference(new Jobs(recent))).contains("never evicts");
  }

  @Test
  void aCommandMayChangeInWaysThatLoseNoData() {
    for (Object command :
        List.of(
            new Everything(),
            new Jobs(new TreeMap<>(Map.of("a", 1))),
            new Loose(Set.of("a", "b", "c")),
            new Line(new PriorityQueue<>(List.of("b", "a"))),
            new Terse(List.of()),
            new Untyped(
                List.of(
                    Set.of(1L, 2L),
                    0.1f,
                    new BigDecimal("0.10"),
                    Optional.of("a"),
                    new String[] {"a"})),
            new Meeting(Instant.EPOCH.atZone(ZoneId.of("Europe/Athens"))))) {
      assertThat(ReadBack.commandDifference(command, PEKKO.copy(command))).isEmpty();
    }
    for (Object command :
        List.of(
            new Forgetful("a", 1),
            new Untyped(new Credit(5)),
            new Untyped(new BigDecimal("0.12345678901234567890123")),
            new Kennel(List.of(new Dog()), Set.of()))) {
      assertThat(ReadBack.commandDifference(command, PEKKO.copy(command))).isPresent();
    }
  }

  private static void assertAccepted(Object state) {
    Object copy = PEKKO.copy(state);
    assertThat(ReadBack.difference(state, copy)).isEmpty();
    assertThat(Digest.of(copy)).isEqualTo(Digest.of(state));
  }

  private static String difference(Object state) {
    return ReadBack.difference(state, PEKKO.copy(state)).orElseThrow();
  }
}
