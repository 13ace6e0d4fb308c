package dev.synod.internal.replica;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.synod.fixture.Serializing;
import dev.synod.internal.protocol.Payload;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.pekko.serialization.SerializationExtension;
import org.apache.pekko.util.ByteString;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each test has a state that fits one block, and one that does not. */
class JacksonEncodingTest {
  private static final Serializing PEKKO = new Serializing("");

  record InJson(List<String> lines) implements Serializing.Json {}

  record InCbor(List<String> lines) implements Serializing.Cbor {}

  sealed interface Entry {}

  record Credit(long amount) implements Entry {}

  record Book(List<String> lines, List<Entry> entries) implements Serializing.Json {}

  record Jobs(List<String> lines, Map<String, String> byName) implements Serializing.Json {}

  @AfterAll
  static void stop() {
    PEKKO.close();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 50, 5000})
  void theSerializerReadsWhatWasWrittenAndTheDigestIsTheUsualOne(int lines) {
    for (Object state : List.of(new InJson(lines(lines)), new InCbor(lines(lines)))) {
      StateEncoding encoding = encode(state);
      var payloads = new ArrayList<Payload>();
      var frames = new Frames(payloads::add);
      for (ByteString bytes = encoding.next(); bytes != null; bytes = encoding.next()) {
        frames.add(bytes);
      }
      assertThat(encoding.readBack().digest()).isEqualTo(PEKKO.codec.digest(state));
      assertThat(payloads).hasSize(1);
      assertThat(PEKKO.codec.decode(payloads.get(0)).equals(state)).isTrue();
      assertThat(readLarge(payloads.get(0), state).map(state::equals))
          .isEqualTo(Optional.of(true).filter(read -> lines == 5000));
      assertThat(readLarge(payloads.get(0), new Jobs(List.of(), Map.of()))).isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 5000})
  void aStateThatLosesItsTypesOrItsOrderDoesNotReadBack(int lines) {
    assertRefused(new Book(lines(lines), List.of(new Credit(1))), "Entry");
    var sorted = new TreeMap<String, String>(Collections.reverseOrder());
    sorted.put("job5", "");
    assertRefused(new Jobs(lines(lines), sorted), "byName");
  }

  @Test
  void whatTheSerializerHasCompressedIsLeftToIt() {
    var random = new Random(1);
    var state = new InJson(random.longs(300_000).mapToObj(Long::toString).toList());
    Payload compressed = PEKKO.codec.encode(state);
    assertThat(compressed.bytes().size()).isGreaterThan(2 << 20);
    assertThat(readLarge(compressed, state).isEmpty()).isTrue();
  }

  private static Optional<Object> readLarge(Payload stored, Object like) {
    return JacksonEncoding.readLarge(stored, like, SerializationExtension.get(PEKKO.kit.system()));
  }

  private static void assertRefused(Object state, String place) {
    StateEncoding encoding = encode(state);
    encoding.skipToEnd();
    assertThatThrownBy(encoding::readBack)
        .hasMessageContaining("Cannot read back")
        .hasStackTraceContaining(place);
  }

  private static StateEncoding encode(Object state) {
    return JacksonEncoding.of(
            state, PEKKO.codec, SerializationExtension.get(PEKKO.kit.system()), bytes -> {})
        .orElseThrow();
  }

  private static List<String> lines(int count) {
    return IntStream.range(0, count).mapToObj(line -> line + "é".repeat(500)).toList();
  }
}
