package dev.synod.internal.wire;

import static dev.synod.fixture.Cast.A;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.synod.fixture.Samples;
import dev.synod.internal.Encoded;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Submit;
import java.io.IOException;
import java.io.NotSerializableException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.apache.pekko.util.ByteString;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Feeds {@link WireFuzzer}, which throws on any unclear outcome, with seeded and crafted bytes. */
class AnyBytesTest {
  private static final String ENVELOPE = "2/envelope";

  /** In CBOR: null, huge lengths, open-ended values, tags, and a float. */
  private static final List<String> SPLICES =
      List.of(
          "f6",
          "5a7fffffff",
          "7a7fffffff",
          "9a7fffffff",
          "bb7fffffffffffffff",
          "5f",
          "7f",
          "9f",
          "c25a7fffffff",
          "c4821a7fffffff01",
          "d81901",
          "fb7ff8000000000000",
          "60");

  private final SynodSerializer serializer = new SynodSerializer();
  private final Random random = new Random(1);

  @Test
  void aMutatedValueIsReadOrRefused() throws IOException {
    var outcomes = new HashSet<Boolean>();
    for (Encoded value : FormatTest.samples().values()) {
      byte[] sound = serializer.toBinary(value);
      for (int i = 0; i < 120; i++) {
        outcomes.add(WireFuzzer.decodes(serializer.manifest(value), mutated(sound)));
      }
    }
    assertThat(outcomes).containsOnly(true, false);
  }

  @Test
  void randomBytesAreReadOrRefused() throws IOException {
    int refused = 0;
    for (String manifest : WireFuzzer.MANIFESTS) {
      for (int length = 0; length < 40; length++) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        refused += WireFuzzer.decodes(manifest, bytes) ? 0 : 1;
      }
    }
    assertThat(refused).isPositive();
  }

  @Test
  void aValueCutShortOrFollowedByMoreIsRefused() {
    byte[] sound = serializer.toBinary(FormatTest.samples().get("write"));
    for (int length = 0; length <= sound.length + 1; length++) {
      byte[] bytes = Arrays.copyOf(sound, length);
      if (length != sound.length) {
        assertThatThrownBy(() -> serializer.fromBinary(bytes, ENVELOPE))
            .isInstanceOf(NotSerializableException.class)
            .hasMessageStartingWith("Malformed " + ENVELOPE);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0x81, 0x9f, 0xbf, 0xc2, 0xc4, 0x5f, 0x7f})
  void endlessNestingIsRefusedAtAnyPosition(int opener) throws IOException {
    byte[] sound = serializer.toBinary(FormatTest.samples().get("write"));
    for (int at = 0; at < sound.length; at += 7) {
      byte[] bytes = Arrays.copyOf(sound, 50_000);
      Arrays.fill(bytes, at, bytes.length, (byte) opener);
      assertThat(WireFuzzer.decodes(ENVELOPE, bytes)).isFalse();
    }
  }

  @Test
  void aBatchThatIsLetInCanBeReadByAReplica() throws IOException {
    var outcomes = new HashSet<Boolean>();
    var opening = Batch.opening(1, new Batch.Limits(2, 3));
    for (Batch batch : List.of(opening, Samples.of(Batch.class))) {
      byte[] sound = serializer.toBinary(FormatTest.envelopeOf(new Submit(A, "a", batch, false)));
      for (int at = 0; at + Long.BYTES <= sound.length; at++) {
        for (long field : new long[] {-1, 0, Long.MAX_VALUE}) {
          byte[] bytes = ByteBuffer.wrap(sound.clone()).putLong(at, field).array();
          outcomes.add(WireFuzzer.decodes(ENVELOPE, bytes));
        }
      }
    }
    assertThat(outcomes).containsOnly(true, false);
  }

  private byte[] mutated(byte[] sound) {
    int at = random.nextInt(sound.length);
    byte[] splice =
        random.nextBoolean()
            ? new byte[] {(byte) random.nextInt()}
            : HexFormat.of().parseHex(SPLICES.get(random.nextInt(SPLICES.size())));
    var whole = ByteString.fromArray(sound);
    int replaced = random.nextInt(4) == 0 ? random.nextInt(10) : 1;
    return whole
        .take(at)
        .concat(ByteString.fromArray(splice))
        .concat(whole.drop(at + replaced))
        .toArray();
  }
}
