package dev.synod.internal.wire;

import static dev.synod.fixture.Cast.A;
import static dev.synod.fixture.Cast.VOTERS;
import static dev.synod.fixture.Cast.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.synod.fixture.Product;
import dev.synod.fixture.Samples;
import dev.synod.internal.Encoded;
import dev.synod.internal.builtin.decision.DecisionMachine;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.identity.VoterIdentity;
import dev.synod.internal.protocol.Answer;
import dev.synod.internal.protocol.Envelope;
import dev.synod.internal.protocol.Outcome;
import dev.synod.internal.protocol.Payload;
import dev.synod.internal.snapshot.Snapshot;
import dev.synod.paxos.EpochMessage;
import dev.synod.paxos.Message;
import dev.synod.paxos.ProcessId;
import dev.synod.paxos.Value;
import java.io.IOException;
import java.io.NotSerializableException;
import java.nio.BufferOverflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.pekko.util.ByteString;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FormatTest {

  private final SynodSerializer serializer = new SynodSerializer();

  /** A value for each manifest and each tag. */
  static Map<String, Encoded> samples() {
    var samples = new TreeMap<String, Encoded>();
    Catalog.MANIFESTS.forEach((manifest, type) -> samples.put("2/" + manifest, Samples.of(type)));
    Catalog.TAGS.forEach((tag, type) -> samples.put(tag, envelopeOf(Samples.of(type))));
    for (Outcome.Kind kind : Outcome.Kind.values()) {
      samples.put("failed/" + kind, envelopeOf(new Outcome.Failed(kind, "reason")));
    }
    return samples;
  }

  static Envelope envelopeOf(Object tagged) {
    Message message =
        tagged instanceof Outcome outcome
            ? new Answer.Replies(A, 1, 2, 3, List.of(outcome))
            : (Message) tagged;
    return new Envelope(7, "group", message);
  }

  @Test
  void theCatalogNamesEveryTypeOnce() {
    var tagged = new ArrayList<>(Product.subtypesOf(Message.class));
    tagged.addAll(Product.subtypesOf(Outcome.Portable.class));
    assertThat(Catalog.TAGS.values()).containsExactlyInAnyOrderElementsOf(tagged);
    assertThat(List.<Class<?>>copyOf(Catalog.MANIFESTS.values()))
        .containsExactlyInAnyOrderElementsOf(Product.subtypesOf(Encoded.class));
  }

  @Test
  void everyTypeSurvivesAnArrayAndABuffer() throws IOException {
    for (Encoded value : samples().values()) {
      assertRoundTrip(value);
    }
  }

  @Test
  void absentAndEmptyValuesSurvive() throws IOException {
    assertRoundTrip(
        envelopeOf(new EpochMessage.Write(ProcessId.NOBODY, 0, -1, Value.NO_OP, Long.MAX_VALUE)));
    assertRoundTrip(Snapshot.initial(VOTERS));
    assertRoundTrip(Roster.founding(VOTERS.voters()));
    assertRoundTrip(
        VoterIdentity.EMPTY.after(new VoterIdentity.DiskNamed(Long.MIN_VALUE, 0, false, 0)));
  }

  @Test
  void anyNamesStayDistinctKeys() throws IOException {
    var random = new Random(1);
    int[] letters = "\0a.\"é\uFFFF😀".codePoints().toArray();
    var names = new ConcurrentHashMap<String, Payload>();
    for (int i = 0; i < 20_000; i++) {
      int[] name =
          random.ints(random.nextInt(16), 0, letters.length).map(at -> letters[at]).toArray();
      names.put(new String(name, 0, name.length), text("" + i));
    }
    assertRoundTrip(new DecisionMachine.Decided(names));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "x"})
  void longTextSurvivesWhereverItIsSplitIntoChunks(String prefix) throws IOException {
    assertRoundTrip(envelopeOf(new Answer.Declined(A, 1, prefix + "😀".repeat(10_000))));
  }

  @Test
  void aFullBufferIsReportedAsArteryExpects() {
    for (Encoded value : samples().values()) {
      var tooSmall = ByteBuffer.allocate(serializer.toBinary(value).length - 1);
      assertThatThrownBy(() -> serializer.toBinary(value, tooSmall))
          .isInstanceOf(BufferOverflowException.class);
    }
    var large = new Payload(1, "", ByteString.fromArray(new byte[100_000]));
    assertThatThrownBy(() -> serializer.toBinary(large, ByteBuffer.allocate(50_000)))
        .isInstanceOf(BufferOverflowException.class);
  }

  @Test
  void aLaterFormatIsRefusedByName() {
    assertThatThrownBy(() -> serializer.fromBinary(new byte[1], "3/envelope"))
        .isInstanceOf(NotSerializableException.class)
        .hasMessageContainingAll("newer", "3/envelope");
  }

  private void assertRoundTrip(Encoded value) throws IOException {
    String manifest = serializer.manifest(value);
    byte[] bytes = serializer.toBinary(value);
    assertThat(serializer.fromBinary(bytes, manifest)).isEqualTo(value);

    // Artery's buffers are direct, little-endian, start with a header, and are used again.
    var buffer = ByteBuffer.allocateDirect(3 + bytes.length).order(ByteOrder.LITTLE_ENDIAN);
    serializer.toBinary(value, buffer.position(3));
    assertThat(buffer.flip().position(3)).isEqualTo(ByteBuffer.wrap(bytes));
    Object read = serializer.fromBinary(buffer, manifest);
    buffer.clear().put(new byte[buffer.capacity()]);
    assertThat(read).isEqualTo(value);
  }
}
