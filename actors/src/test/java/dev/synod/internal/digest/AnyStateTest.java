package dev.synod.internal.digest;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.synod.fixture.Serializing;
import dev.synod.fixture.Serializing.Cbor;
import dev.synod.fixture.Serializing.Json;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.pcollections.TreePVector;

/** Seeded properties of random states. */
@SuppressWarnings("ArrayRecordComponent") // Users write such records.
class AnyStateTest {
  private static final int SEEDS = 500;
  private static final Serializing PEKKO = new Serializing("");

  @JsonTypeInfo(use = JsonTypeInfo.Id.NAME)
  @JsonSubTypes({
    @JsonSubTypes.Type(Amount.class),
    @JsonSubTypes.Type(Note.class),
    @JsonSubTypes.Type(Row.class),
    @JsonSubTypes.Type(Group.class),
    @JsonSubTypes.Type(Index.class),
    @JsonSubTypes.Type(Anything.class)
  })
  interface Part {}

  record Amount(long units, BigDecimal rate, byte[] proof) implements Part {}

  /** Has no equals. */
  static final class Note implements Part {
    String text;
    Optional<Instant> at;
  }

  record Row(List<Part> parts) implements Part {}

  record Group(Set<Part> parts) implements Part {}

  record Index(Map<String, Part> parts) implements Part {}

  record Anything(Object value) implements Part {}

  record AsJson(Part root) implements Json {}

  record AsCbor(Part root) implements Cbor {}

  /** Builds the same state from the same seed, except for the leaf that it is told to change. */
  private static final class Builder {
    private final Random random;
    private final boolean risky;
    private final int changedLeaf;
    private int leaves;

    Builder(long seed, boolean risky, int changedLeaf) {
      random = new Random(seed * 0x9E3779B97F4A7C15L);
      this.risky = risky;
      this.changedLeaf = changedLeaf;
    }

    Part part(int depth) {
      int kind = depth == 0 ? random.nextInt(3) : 1 + random.nextInt(5);
      return switch (kind) {
        case 0 -> new Amount(leaf(), BigDecimal.valueOf(leaf(), 2), new byte[leaf()]);
        case 1 -> note();
        case 2 -> new Anything(untyped());
        case 3 -> new Row(random.nextBoolean() ? parts(depth) : TreePVector.from(parts(depth)));
        case 4 ->
            new Group(
                random.nextBoolean() ? Set.copyOf(parts(depth)) : new HashSet<>(parts(depth)));
        default -> index(depth);
      };
    }

    private Part note() {
      var note = new Note();
      note.text = "é".repeat(leaf());
      int second = leaf();
      note.at = second == 0 ? Optional.empty() : Optional.of(Instant.ofEpochSecond(second));
      return note;
    }

    private Part index(int depth) {
      Map<String, Part> index = risky && random.nextInt(8) == 0 ? new TreeMap<>() : new HashMap<>();
      parts(depth).forEach(part -> index.put("key" + index.size(), part));
      return new Index(index);
    }

    private List<Part> parts(int depth) {
      return IntStream.range(0, 1 + random.nextInt(3)).mapToObj(i -> part(depth - 1)).toList();
    }

    private Object untyped() {
      int n = leaf();
      return switch (random.nextInt(risky ? 10 : 4)) {
        case 0 -> (long) n;
        case 1 -> "text" + n;
        case 2 -> n + 0.25;
        case 3 -> Map.of("list", List.of(n, Long.MAX_VALUE - n));
        case 4 -> n / 10f;
        case 5 -> Set.of(n, -1);
        case 6 -> new UUID(n, n);
        case 7 -> Map.of(n, n);
        case 8 -> BigDecimal.valueOf(n, 1);
        default -> new byte[n];
      };
    }

    private int leaf() {
      return random.nextInt(3) + (leaves++ == changedLeaf ? 100 : 0);
    }
  }

  @AfterAll
  static void stop() {
    PEKKO.close();
  }

  @Test
  void aWellTypedStateReadsBackWithTheSameDigest() {
    for (int seed = 0; seed < SEEDS; seed++) {
      Object state = wrap(seed, new Builder(seed, false, -1).part(4));
      Object copy = PEKKO.copy(state);
      assertThat(ReadBack.difference(state, copy)).as("seed %d", seed).isEmpty();
      assertThat(Digest.of(copy)).as("seed %d", seed).isEqualTo(Digest.of(state));
    }
  }

  @Test
  void whateverIsAcceptedHasTheSameDigestAndWhateverIsNotHasAPlace() {
    int accepted = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
      Object state = wrap(seed, new Builder(seed, true, -1).part(3));
      Object copy = PEKKO.copy(state);
      Optional<String> difference = ReadBack.difference(state, copy);
      if (difference.isEmpty()) {
        accepted++;
        assertThat(Digest.of(copy)).as("seed %d", seed).isEqualTo(Digest.of(state));
      } else {
        assertThat(difference.get()).as("seed %d", seed).contains(".root.");
      }
    }
    assertThat(accepted).isBetween(SEEDS / 5, SEEDS * 4 / 5);
  }

  @Test
  void anyOneChangeIsSeenByBothHalvesAndByTheComparison() {
    for (int seed = 0; seed < SEEDS; seed++) {
      var builder = new Builder(seed, false, -1);
      Object state = wrap(seed, builder.part(4));
      int leaf = new Random(seed).nextInt(builder.leaves);
      Object changed = PEKKO.copy(wrap(seed, new Builder(seed, false, leaf).part(4)));
      assertThat(Digest.of(changed).exact())
          .as("seed %d", seed)
          .isNotEqualTo(Digest.of(state).exact());
      assertThat(Digest.of(changed).content())
          .as("seed %d", seed)
          .isNotEqualTo(Digest.of(state).content());
      assertThat(ReadBack.difference(state, changed).orElseThrow())
          .as("seed %d", seed)
          .contains(".root.");
      assertThat(ReadBack.commandDifference(state, changed)).as("seed %d", seed).isPresent();
    }
  }

  private static Object wrap(int seed, Part root) {
    return seed % 2 == 0 ? new AsJson(root) : new AsCbor(root);
  }
}
