package dev.synod.internal.digest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonIdentityInfo;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.ObjectIdGenerators;
import dev.synod.fixture.Serializing;
import dev.synod.fixture.Serializing.Json;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Date;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import scala.jdk.javaapi.CollectionConverters;

/** What is one object in a state is one object after a restore, or the state is reported. */
@SuppressWarnings("ArrayRecordComponent") // Users' states have such records.
class SharingTest {
  private static final Serializing PEKKO = new Serializing("");

  static final class Order {
    long paid;
    int[] counts = {0};
  }

  @JsonIdentityInfo(generator = ObjectIdGenerators.IntSequenceGenerator.class)
  static final class Node {
    List<Node> peers = new ArrayList<>();
    int[] counts = {0};
  }

  record Line(List<String> words, int[] counts, Optional<Order> order, Date date) {}

  record Frozen(List<Order> orders, Map<String, Line> lines) {
    Frozen {
      orders = List.copyOf(orders);
      lines = Map.copyOf(lines);
    }
  }

  record Shop(
      Map<String, Order> byId,
      Set<Order> open,
      Order[] recent,
      List<Line> lines,
      Frozen frozen,
      List<AtomicLong> counters)
      implements Json {}

  record Graph(List<Node> nodes) implements Json {}

  record Copying(List<Order> orders) {
    Copying {
      orders = new ArrayList<>(orders);
    }
  }

  record Copies(List<Copying> all, List<Order> orders) implements Json {}

  record Pair(int[] left, int[] right) implements Json {}

  record Renamed(int[] left, int[] other) {}

  record StillStored(int[] left, @JsonProperty("right") int[] other) {}

  @AfterAll
  static void stop() {
    PEKKO.close();
  }

  @Test
  void anyChangeInPlaceHasTheSameEffectOnARestoredState() {
    for (int seed = 0; seed < 150; seed++) {
      Shop shop = shop(new Random(seed));
      var restored = (Shop) restore(shop);
      for (Shop each : List.of(shop, restored)) {
        change(each, new Random(seed));
      }
      assertThat(Digest.of(restored)).as("seed %d", seed).isEqualTo(Digest.of(shop));
    }
  }

  @Test
  void eachMemberOfALargeSetIsJoined() {
    Shop shop = shop(new Random(1));
    for (int id = 0; id < 3000; id++) {
      shop.open().add(shop.byId().computeIfAbsent("large" + id, unused -> new Order()));
    }
    var restored = (Shop) restore(shop);
    assertThat(IntStream.range(0, 3000).mapToObj(id -> restored.byId().get("large" + id)))
        .allMatch(restored.open()::contains)
        .doesNotHaveDuplicates();
  }

  @Test
  void nothingIsStoredForAStateThatSharesNothingChangeable() {
    var none = new int[0];
    assertThat(aliasesOf(new Pair(none, none)).isEmpty()).isTrue();
    assertThat(aliasesOf(new Pair(new int[1], new int[1])).isEmpty()).isTrue();
  }

  @Test
  void whatAConstructorWouldCopyAgainIsReportedUnlessItsWholeHolderIsShared() {
    var copying = new Copying(List.of(new Order()));
    var restored = (Copies) restore(new Copies(List.of(copying, copying), List.of()));
    assertThat(restored.all().get(0)).isSameAs(restored.all().get(1));
    var shared = new Backwards(copying.orders(), copying);
    assertThat(ReadBack.difference(shared, PEKKO.copy(shared)).orElse(""))
        .contains("came back as two, and a constructor copies it");
  }

  record Backwards(List<Order> orders, Copying copying) implements Json {}

  @Test
  void withinACycleOnlyWhatTheSerializerKeepsIsAccepted() {
    var graph = new Graph(List.of(new Node(), new Node()));
    graph.nodes().forEach(node -> node.peers.addAll(graph.nodes()));
    assertThat(ReadBack.difference(graph, PEKKO.copy(graph))).isEmpty();
    graph.nodes().get(0).counts = graph.nodes().get(1).counts;
    assertThat(ReadBack.difference(graph, PEKKO.copy(graph)).orElse("")).contains("cycle");
  }

  @Test
  void aPlaceGoesByItsStoredName() {
    var counts = new int[1];
    Aliases aliases = aliasesOf(new Pair(counts, counts));
    var restored = (StillStored) aliases.restoreIn(new StillStored(new int[1], new int[1]));
    assertThat(restored.left()).isSameAs(restored.other());
    assertThatThrownBy(() -> aliases.restoreIn(new Renamed(new int[1], new int[1])))
        .hasMessageContaining("@JsonProperty");
  }

  @Test
  void scalasCollectionsAreRebuilt() {
    var counts = new int[1];
    var aliases = new AtomicReference<>(Aliases.NONE);
    assertThat(
            ReadBack.stateDifference(
                inScala(() -> counts), inScala(() -> new int[1]), false, aliases::set))
        .isEmpty();
    assertThat(Objects.requireNonNull(aliases.get()).size()).isEqualTo(4);
  }

  private static Object inScala(Supplier<int[]> counts) {
    return List.of(
        counts.get(),
        scala.Option.apply(counts.get()),
        CollectionConverters.asScala(List.of(counts.get())).toVector(),
        scala.collection.immutable.Map.from(
            CollectionConverters.asScala(Map.of("k", counts.get()))));
  }

  private static Aliases aliasesOf(Object state) {
    return PEKKO.codec.checkReadsBack(state, PEKKO.codec.encode(state));
  }

  private static Object restore(Object state) {
    return Aliases.from(aliasesOf(state).stored()).restoreIn(PEKKO.copy(state));
  }

  /** All of equal content, so that only identity tells the objects apart. */
  private static Shop shop(Random random) {
    Supplier<int[]> counts = reusing(random, () -> new int[1]);
    Supplier<List<String>> words = reusing(random, ArrayList::new);
    Supplier<Date> dates = reusing(random, () -> Date.from(Instant.EPOCH));
    Supplier<Order> orders =
        reusing(
            random,
            () -> {
              var order = new Order();
              order.counts = counts.get();
              return order;
            });
    Supplier<Line> lines =
        reusing(
            random,
            () -> new Line(words.get(), counts.get(), Optional.of(orders.get()), dates.get()));
    return new Shop(
        new HashMap<>(Map.of("z", orders.get(), "a", orders.get())),
        new HashSet<>(three(orders)),
        three(orders).toArray(Order[]::new),
        three(lines),
        new Frozen(three(orders), Map.of("x", lines.get(), "y", lines.get())),
        three(reusing(random, AtomicLong::new)));
  }

  @SuppressWarnings("JavaUtilDate")
  private static void change(Shop shop, Random random) {
    var lines = new ArrayList<>(shop.lines());
    lines.addAll(new TreeMap<>(shop.frozen().lines()).values());
    var orders = new ArrayList<>(new TreeMap<>(shop.byId()).values());
    orders.addAll(List.of(shop.recent()));
    orders.addAll(shop.frozen().orders());
    for (Line line : lines) {
      line.words().add("w" + random.nextInt());
      line.counts()[0] += random.nextInt();
      line.date().setTime(random.nextInt());
      orders.add(line.order().orElseThrow());
    }
    for (Order order : orders) {
      order.paid += random.nextInt();
      order.counts[0] += random.nextInt();
    }
    shop.open().forEach(order -> order.counts[0]++);
    shop.counters().forEach(counter -> counter.addAndGet(random.nextInt()));
  }

  private static <T> Supplier<T> reusing(Random random, Supplier<T> fresh) {
    var made = new ArrayList<T>();
    return () -> {
      if (made.isEmpty() || random.nextBoolean()) {
        made.add(fresh.get());
        return made.get(made.size() - 1);
      }
      return made.get(random.nextInt(made.size()));
    };
  }

  private static <T> List<T> three(Supplier<T> items) {
    return Stream.generate(items).limit(3).toList();
  }
}
