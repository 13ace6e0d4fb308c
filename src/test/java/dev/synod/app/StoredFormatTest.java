package dev.synod.app;

import static dev.synod.app.FormatOneFixture.CUSTOMERS;
import static dev.synod.app.FormatOneFixture.REGION;
import static dev.synod.app.FormatOneFixture.reserve;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.app.example.BoxOffice;
import dev.synod.app.local.LocalCluster;
import dev.synod.app.local.LocalNode;
import dev.synod.cluster.Synod;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StoredFormatTest {
  @TempDir private Path home;
  private LocalCluster cluster;
  private LocalNode node;

  @BeforeEach
  void copyTheFixture() {
    cluster = FormatOneFixture.cluster(home);
    node = cluster.node("a");
    Directories.copy(FormatOneFixture.DIRECTORY, node.dataDir());
  }

  @AfterEach
  void stop() {
    cluster.close();
  }

  @Test
  void formatOneOpensWithItsDecisionItsMachineAndItsRequestIds() {
    cluster.start(node);
    cluster.awaitReady();

    var region = node.call(s -> Synod.get(s).decision(REGION).thenApply(Optional::orElseThrow));
    assertThat(region.join()).isEqualTo("eu-west");
    assertThat(node.call(system -> new BoxOffice(system).customers()).join())
        .isEqualTo(IntStream.rangeClosed(1, CUSTOMERS).mapToObj(i -> "customer-" + i).toList());
    assertThat(List.of(reserve(node, 1), reserve(node, CUSTOMERS), reserve(node, CUSTOMERS + 1)))
        .containsExactly(1, CUSTOMERS, CUSTOMERS + 1);
  }

  @Test
  void inspectFindsEventsAndSnapshotsAndNoDamage() throws IOException {
    Cli json = Cli.run("inspect", "--json", node.dataDir());

    assertThat(json.exit()).isZero();
    assertThat(json.json().get("format").asInt()).isEqualTo(1);
    assertThat(json.json().get("histories"))
        .anyMatch(history -> history.get("events").asInt() > 0)
        .anyMatch(history -> history.hasNonNull("snapshot"));
    assertThat(Cli.run("inspect", node.dataDir()).out()).contains("seats", "No damage found.");
  }

  @Test
  void aNewerFormatIsRefusedAndLeftAlone() throws IOException {
    Path manifest = node.dataDir().resolve("journal/manifest");
    byte[] newer = withFormat(2, Files.readAllBytes(manifest));
    Files.write(manifest, newer);
    Path file = home.resolve("a.conf");
    Files.writeString(
        file,
        "synod { node-id = a, voters.a = \"%s\", data-dir = \"%s\" }"
            .formatted(node.address(), node.dataDir()));

    for (Cli refusal : List.of(Cli.run("inspect", node.dataDir()), Cli.run("node", "-c", file))) {
      assertThat(refusal.exit()).isEqualTo(1);
      assertThat(refusal.err()).contains("has format 2", "Run the newer version that wrote it.");
    }
    assertThat(manifest).hasBinaryContent(newer);
  }

  /** Every format keeps the envelope: magic, format, length, body, checksum. */
  private static byte[] withFormat(int format, byte[] envelope) {
    var bytes = ByteBuffer.wrap(envelope).putInt(4, format);
    var checksum = new CRC32C();
    checksum.update(envelope, 0, envelope.length - 4);
    return bytes.putInt(envelope.length - 4, (int) checksum.getValue()).array();
  }
}
