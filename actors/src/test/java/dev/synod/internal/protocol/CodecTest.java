package dev.synod.internal.protocol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.synod.fixture.Serializing;
import dev.synod.fixture.Serializing.Cbor;
import dev.synod.fixture.Serializing.Json;
import dev.synod.internal.digest.Digest;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.pekko.serialization.JSerializer;
import org.apache.pekko.util.ByteString;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;

@SuppressWarnings({"ArrayRecordComponent", "EnumOrdinal"}) // As users may.
class CodecTest {
  private static final Serializing PEKKO =
      new Serializing(
          """
          pekko.actor {
            serializers.own = "dev.synod.internal.protocol.CodecTest$OwnSerializer"
            serialization-bindings."dev.synod.internal.protocol.CodecTest$Own" = own
          }
          """);
  private static final Codec CODEC = PEKKO.codec;

  sealed interface Entry {}

  record Credit(long amount) implements Entry {}

  record Debit(long amount) implements Entry {}

  record Book(List<Entry> entries) implements Json {}

  record Tally(Map<String, BigInteger> counts) implements Json {}

  record Name(String name) implements Cbor {}

  record Nested(Nested inner) implements Json {}

  record Jobs(Map<String, Integer> jobs) implements Json {}

  interface Own {}

  /** Says how its serializer goes wrong. */
  enum Trouble implements Own {
    WRITING_NEEDS_A_HUGE_ARRAY,
    WRITING_FAILS_AN_ASSERTION,
    READING_NEEDS_A_HUGE_ARRAY,
    READING_OVERFLOWS,
    READING_GIVES_NULL
  }

  /** Keeps the array that it is read from. If it starts with 2, reading changes it. */
  record Blob(byte[] bytes) implements Own {}

  /** Stores only the bytes in use. */
  static final class Pile implements Own {
    final byte[] room;
    final int size;

    Pile(int size, int... room) {
      this.size = size;
      this.room = new byte[room.length];
      Arrays.setAll(room, i -> this.room[i] = (byte) room[i]);
    }

    byte[] used() {
      return Arrays.copyOf(room, size);
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Pile pile && Arrays.equals(used(), pile.used());
    }

    @Override
    public int hashCode() {
      return size;
    }
  }

  public static final class OwnSerializer extends JSerializer {
    @Override
    public int identifier() {
      return 4711;
    }

    @Override
    public boolean includeManifest() {
      return true;
    }

    @Override
    public byte[] toBinary(Object value) {
      if (!(value instanceof Trouble trouble)) {
        return value instanceof Pile pile ? pile.used() : ((Blob) value).bytes().clone();
      }
      return switch (trouble) {
        case WRITING_NEEDS_A_HUGE_ARRAY -> new byte[Integer.MAX_VALUE];
        case WRITING_FAILS_AN_ASSERTION -> throw new AssertionError("never");
        default -> new byte[] {(byte) trouble.ordinal()};
      };
    }

    @Override
    public Object fromBinaryJava(byte[] bytes, Class<?> type) {
      if (type == Pile.class) {
        return new Pile(
            bytes.length, IntStream.range(0, bytes.length).map(i -> bytes[i]).toArray());
      }
      if (type == Blob.class) {
        bytes[0] &= ~2;
        return new Blob(bytes);
      }
      return switch (Trouble.values()[bytes[0]]) {
        case READING_NEEDS_A_HUGE_ARRAY -> new byte[Integer.MAX_VALUE];
        case READING_OVERFLOWS -> fromBinaryJava(bytes, type);
        default -> null;
      };
    }
  }

  @AfterAll
  static void stop() {
    PEKKO.close();
  }

  @Test
  void everyCommandIsReadBackAndNotOnlyTheFirstOfItsClass() {
    assertSent(new Book(List.of()));
    assertRefused(new Book(List.of(new Credit(5))), "Annotate Entry with @JsonTypeInfo");
    assertSent(new Tally(Map.of("k".repeat(50_000), BigInteger.TEN.pow(999))));
    assertRefused(new Tally(Map.of("k".repeat(50_001), BigInteger.ONE)), "Name length");
    assertRefused(new Tally(Map.of("k", BigInteger.TEN.pow(1000))), "Number value length");
    assertSent(new Name("\ud83d\ude00"));
    assertRefused(new Name("a\ud800"), "surrogate");
    assertSent("\ud83d\ude00");
    assertRefused("a\ud800", "surrogate");
    assertRefused(
        Stream.iterate(new Nested(null), Nested::new).skip(2000).findFirst().orElseThrow(),
        "nesting depth");
  }

  @Test
  void anErrorInASerializerFailsOnlyThatValue() {
    Map.of(
            Trouble.WRITING_NEEDS_A_HUGE_ARRAY, OutOfMemoryError.class,
            Trouble.WRITING_FAILS_AN_ASSERTION, AssertionError.class,
            Trouble.READING_NEEDS_A_HUGE_ARRAY, OutOfMemoryError.class,
            Trouble.READING_OVERFLOWS, StackOverflowError.class)
        .forEach(
            (command, cause) ->
                assertThatThrownBy(() -> CODEC.encodeReadable(command))
                    .isInstanceOf(Codec.Failure.class)
                    .hasCauseInstanceOf(cause));
    assertRefused(Trouble.READING_GIVES_NULL, "came back as null");
  }

  @Test
  void whatIsNotReadBackDoesReadBack() {
    for (Object value :
        List.of(new byte[] {1}, ByteString.fromString("\0"), Long.MIN_VALUE, -1, true)) {
      assertThat(CODEC.decode(CODEC.encodeReadable(value))).isEqualTo(value);
    }
  }

  @Test
  void aStateIsHeldToMoreThanACommand() {
    var jobs = new Jobs(new TreeMap<>());
    assertSent(jobs);
    assertThatThrownBy(() -> check(jobs))
        .isInstanceOf(Codec.Failure.class)
        .hasMessageContaining("Jobs.jobs was a TreeMap");
    assertThatThrownBy(() -> check(new Book(List.of(new Credit(1), new Debit(1)))))
        .isInstanceOf(Codec.Failure.class)
        .hasMessageContaining("Annotate Entry with @JsonTypeInfo");
  }

  @Test
  void aLargeRecordOfSynodsOwnReadsBack() {
    Payload state = CODEC.encode(new byte[2 << 20]);
    check(state);
    assertThat(CODEC.digest(PEKKO.copy(state))).isEqualTo(CODEC.digest(state));
  }

  @Test
  void aClassThatHoldsMoreThanItsOwnSerializerStoresIsJudgedByItsEquals() {
    var pile = new Pile(2, 1, 2, 99, 0);
    assertThat(Digest.of(pile)).isNotEqualTo(Digest.of(PEKKO.copy(pile)));
    check(pile);
    assertThat(CODEC.digest(pile))
        .isEqualTo(CODEC.digest(PEKKO.copy(pile)))
        .isNotEqualTo(CODEC.digest(new Pile(2, 1, 3)));
    assertThatThrownBy(() -> CODEC.checkReadsBack(pile, CODEC.encode(new Pile(2, 1, 3))))
        .hasMessageContaining("Pile.room");
  }

  @Test
  void aStateNeedsNoSerializerToHaveADigest() {
    assertThat(CODEC.digest(new Credit(1))).isEqualTo(Digest.of(new Credit(1)));
    assertThat(CODEC.digest(List.of(new Pile(1, 1)))).isEqualTo(Digest.of(List.of(new Pile(1, 1))));
  }

  @Test
  void aRestoredStateNeverSharesTheBytesOfItsSnapshot() {
    var blob = new Blob(new byte[2 << 20]);
    Payload snapshot = CODEC.encode(blob);
    ((Blob) CODEC.decode(snapshot)).bytes()[5] = 1;
    CODEC.checkReadsBack(blob, snapshot);
  }

  @Test
  void aSnapshotThatItsOwnCheckSpoiledIsRefused() {
    var blob = new Blob(new byte[2 << 20]);
    blob.bytes()[0] = 2;
    assertThatThrownBy(() -> check(blob)).hasMessageContaining("changed the array");
  }

  private static void check(Object state) {
    CODEC.checkReadsBack(state, CODEC.encode(state));
  }

  private static void assertSent(Object command) {
    assertThat(CODEC.decode(CODEC.encodeReadable(command))).isEqualTo(command);
  }

  /** The message is short and valid Unicode, so that it can be sent in its turn. */
  private static void assertRefused(Object command, String reason) {
    assertThatThrownBy(() -> CODEC.encodeReadable(command))
        .isInstanceOf(Codec.Failure.class)
        .hasMessageContainingAll(command.getClass().getName(), reason)
        .satisfies(failure -> assertSent(failure.getMessage()))
        .message()
        .hasSizeLessThan(1100);
  }
}
