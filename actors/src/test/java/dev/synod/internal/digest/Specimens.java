package dev.synod.internal.digest;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.Date;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.pekko.protobufv3.internal.Struct;
import org.apache.pekko.protobufv3.internal.Value;
import org.apache.pekko.util.ByteString;
import scala.jdk.javaapi.CollectionConverters;

/** A value for each rule of the digest. As a program, it prints what another JVM makes of them. */
final class Specimens {
  enum Suit {
    CLUBS,
    DIAMONDS,
    HEARTS {
      @Override
      public String toString() {
        return "red";
      }
    },
    SPADES
  }

  record Card(Suit suit, int rank) {}

  record Sorter(Comparator<String> order, Random dice, Object lock) {}

  record Bag(Collection<String> items) {}

  static final class Person {
    final String name;
    final Set<Person> friends = new HashSet<>();

    Person(String name) {
      this.name = name;
    }
  }

  private Specimens() {}

  public static void main(String[] arguments) {
    // Uses up identity hash codes, which would otherwise repeat from one JVM to the next.
    int used = 0;
    for (int i = 0; i < Integer.parseInt(arguments[0]); i++) {
      used += new Object().hashCode();
    }
    System.out.println(Suit.CLUBS.hashCode() + " " + used);
    System.out.print(digests());
  }

  static String digests() {
    var lines = new StringBuilder();
    all().forEach((name, value) -> lines.append(name + " " + Digest.of(value) + "\n"));
    return lines.toString();
  }

  /** Everyone knows everyone, so there are more paths than any walk could follow. */
  static List<Person> clique(int size) {
    List<Person> people = IntStream.range(0, size).mapToObj(i -> new Person("p" + i)).toList();
    people.forEach(person -> person.friends.addAll(people));
    return people;
  }

  static Struct struct(String... keys) {
    var struct = Struct.newBuilder();
    for (String key : keys) {
      struct.putFields(key, Value.newBuilder().setStringValue(key + "!").build());
    }
    return struct.build();
  }

  private static Set<String> letters() {
    return Set.of("abcdefghijklmnopqrstuvwxyz".split(""));
  }

  @SuppressWarnings("JavaUtilDate")
  private static Map<String, Object> all() {
    Set<Card> deck = new HashSet<>();
    for (Suit suit : Suit.values()) {
      IntStream.rangeClosed(1, 13).forEach(rank -> deck.add(new Card(suit, rank)));
    }
    var noon = Instant.parse("2020-02-29T12:00:00.5Z");
    Map<String, Object> all = new TreeMap<>();
    all.put("text", List.of("Paxos, the island", 'c', "", "\ud800"));
    all.put("integers", List.of(1, -2L, (short) 3, (byte) 4, BigInteger.TEN.pow(30)));
    all.put("fractions", List.of(0.1, 0.1f, Double.NaN, new BigDecimal("19.90")));
    all.put(
        "bytes",
        List.of(
            "twenty-one bytes long".getBytes(StandardCharsets.UTF_8), ByteString.fromString("ab")));
    all.put(
        "arrays",
        new Object[] {
          new long[] {1},
          new int[] {2},
          new double[] {3},
          new char[] {'4'},
          new boolean[] {true},
          null
        });
    all.put("bits", BitSet.valueOf(new long[] {5, 6}));
    all.put(
        "moments",
        List.of(noon, noon.atOffset(ZoneOffset.UTC), Date.from(noon), Duration.ofMillis(1500)));
    all.put(
        "calendar",
        List.of(
            LocalDate.of(2020, 2, 29),
            LocalDateTime.of(2020, 2, 29, 1, 2),
            ZoneId.of("Europe/Athens")));
    all.put("names", List.of(new UUID(1, 2), URI.create("urn:paxos"), Locale.UK, String.class));
    all.put("wrappers", List.of(Optional.of(true), OptionalLong.empty(), new AtomicLong(7)));
    all.put("salted-set", letters());
    all.put("salted-map", Map.of("a", 1, "b", 2, "c", 3, "d", 4, "e", 5));
    all.put("enum-keys", new HashMap<>(Map.of(Suit.CLUBS, 1, Suit.HEARTS, 2, Suit.SPADES, 3)));
    all.put("records", deck);
    all.put("any-order", new Bag(List.copyOf(letters())));
    all.put("heap", new PriorityQueue<>(letters()));
    all.put("queue", new ArrayDeque<>(List.of(1, 2)));
    all.put("entry", Map.entry("a", 1));
    all.put("scala", CollectionConverters.asScala(deck).toSet());
    all.put("json", JsonNodeFactory.instance.objectNode().put("a", 1).put("b", "c"));
    all.put("protobuf", struct(letters().toArray(String[]::new)));
    all.put("opaque", new Sorter(Comparator.comparing(String::length), new Random(), new Object()));
    all.put("cycles", clique(12));
    return all;
  }
}
