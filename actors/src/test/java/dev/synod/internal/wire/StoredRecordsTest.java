package dev.synod.internal.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.cbor.databind.CBORMapper;
import dev.synod.fixture.Samples;
import dev.synod.internal.Encoded;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.pekko.util.ByteString;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Records may gain components at their end. Nothing else about their bytes may change. */
class StoredRecordsTest {
  private static final CBORMapper PLAIN = new CBORMapper();

  private record Old(String name) {}

  private record Grown(
      String name,
      boolean flag,
      int count,
      long size,
      String text,
      ByteString bytes,
      Optional<Old> other,
      List<Old> others,
      Map<String, Old> byName) {}

  private final SynodSerializer serializer = new SynodSerializer();

  /** Each line holds a name, and the bytes that a release wrote for its sample. */
  @ParameterizedTest
  @ValueSource(strings = {"format-1.txt", "format-2.txt"})
  void whatAReleaseWroteIsStillReadAndMeansTheSame(String file) throws IOException {
    Map<String, Encoded> samples = FormatTest.samples();
    for (String line : Files.readAllLines(Path.of("src/test/resources", file))) {
      String name = line.substring(0, line.indexOf(' '));
      byte[] then = HexFormat.of().parseHex(line, name.length() + 1, line.length());
      Encoded sample = samples.get(name.replace("1/", "2/"));

      assertThat(serializer.fromBinary(then, name.matches("\\d/.*") ? name : "2/envelope"))
          .as(name)
          .hasSameClassAs(sample);
      assertGrownFrom(name, PLAIN.readTree(then), PLAIN.readTree(serializer.toBinary(sample)));
    }
  }

  @Test
  void everyTypeHasItsBytesOnRecord() throws IOException {
    Path written = Path.of("target/format-2.txt");
    var lines = new ArrayList<String>();
    FormatTest.samples()
        .forEach(
            (name, value) ->
                lines.add(name + " " + HexFormat.of().formatHex(serializer.toBinary(value))));
    Files.write(written, lines);

    assertThat(Files.readAllLines(Path.of("src/test/resources/format-2.txt")))
        .extracting(line -> line.substring(0, line.indexOf(' ')))
        .as("A new type needs its line copied from %s", written)
        .containsAll(FormatTest.samples().keySet());
  }

  private static void assertGrownFrom(String name, JsonNode then, JsonNode now) {
    if (then.isArray()) {
      assertThat(now.size()).as(name).isGreaterThanOrEqualTo(then.size());
      for (int index = 0; index < then.size(); index++) {
        assertGrownFrom(name, then.get(index), now.get(index));
      }
    } else if (then.isObject()) {
      then.properties().forEach(e -> assertGrownFrom(name, e.getValue(), now.path(e.getKey())));
    } else {
      assertThat(now).as(name).isEqualTo(then);
    }
  }

  @Test
  void aComponentThatAnOlderWriterLeftOutIsEmpty() throws IOException {
    byte[] old = Cbor.MAPPER.writeValueAsBytes(List.of(new Old("a"), new Old("b")));

    assertThat(Cbor.MAPPER.readValue(old, Grown[].class))
        .hasSize(2)
        .endsWith(
            new Grown(
                "b",
                false,
                0,
                0,
                "",
                ByteString.emptyByteString(),
                Optional.empty(),
                List.of(),
                Map.of()));
  }

  @Test
  void aComponentThatANewerWriterAddedIsSkipped() throws IOException {
    Grown grown = Samples.of(Grown.class);

    assertThat(
            Cbor.MAPPER.readValue(
                Cbor.MAPPER.writeValueAsBytes(List.of(grown, grown)), Old[].class))
        .containsExactly(new Old("name"), new Old("name"));
  }

  @Test
  void aMissingRecordIsRefused() throws IOException {
    assertThatThrownBy(() -> serializer.fromBinary(PLAIN.writeValueAsBytes(List.of()), "2/entered"))
        .hasMessageContaining("lacks its epoch");
  }

  @ParameterizedTest
  @ValueSource(ints = {50_001, 190_000, 20_000_001})
  void aNameOfAnyLengthIsReadBack(int length) throws IOException {
    var names = Map.of("n".repeat(length), new Old("v".repeat(length)));
    var grown =
        new Grown(
            "", false, 0, 0, "", ByteString.emptyByteString(), Optional.empty(), List.of(), names);

    assertThat(
            Cbor.MAPPER.readValue(Cbor.MAPPER.writeValueAsBytes(grown), Grown.class).equals(grown))
        .isTrue();
  }

  @Test
  void aMessageOfFormatOneIsToldApart() throws IOException {
    assertThat(serializer.fromBinary(new byte[1], "1/envelope")).isEqualTo(new OutdatedMessage());
  }
}
