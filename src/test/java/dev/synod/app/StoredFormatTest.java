package dev.synod.app;

import static dev.synod.app.FormatOneFixture.customers;
import static dev.synod.app.FormatOneFixture.decide;
import static dev.synod.app.FormatOneFixture.reserve;
import static dev.synod.app.FormatOneFixture.seated;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.app.local.LocalCluster;
import dev.synod.app.local.LocalNode;
import dev.synod.journal.Inspection;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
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
    cluster = FormatOneFixture.cluster(home, List.of("seats"), "a");
    node = cluster.node("a");
    Directories.copy(FormatOneFixture.ONE_VOTER, node.dataDir());
  }

  @AfterEach
  void stop() {
    cluster.close();
  }

  @Test
  void formatOneOpensWithItsDecisionItsMachineAndItsRequestIds() {
    cluster.start(node);
    cluster.awaitReady();

    assertThat(decide(node, "home-region", "too late")).isEqualTo("eu-west");
    assertThat(seated(node, "seats")).isEqualTo(customers(30));
    for (int customer : List.of(1, 30, 31)) {
      assertThat(reserve(node, "seats", customer)).isEqualTo(customer);
    }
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
  void inspectReadsAMigratedDirectoryAndFindsDamageInItsLastFrame() throws IOException {
    cluster.start(node);
    reserve(node, "seats", 31);
    node.stop();

    Inspection found = Inspection.of(node.dataDir());
    assertThat(found.format()).isEqualTo(2);
    assertThat(found.damage()).isEmpty();

    var last = found.segments().get(found.segments().size() - 1);
    Directories.flipBit(node.dataDir().resolve(last.file()), last.lastFrame() + 60);
    Cli inspect = Cli.run("inspect", node.dataDir());
    assertThat(inspect.exit()).isEqualTo(1);
    assertThat(inspect.out()).contains(last.file() + " is damaged at offset " + last.lastFrame());
  }

  @Test
  void aNewerFormatIsRefusedAndLeftAlone() throws IOException {
    Path manifest = node.dataDir().resolve("journal/manifest");
    byte[] newer = withFormat(99, Files.readAllBytes(manifest));
    Files.write(manifest, newer);
    Path file = home.resolve("a.conf");
    Files.writeString(
        file,
        "synod { node-id = a, voters.a = \"%s\", data-dir = \"%s\" }"
            .formatted(node.address(), node.dataDir()));

    for (Cli refusal : List.of(Cli.run("inspect", node.dataDir()), Cli.run("node", "-c", file))) {
      assertThat(refusal.exit()).isEqualTo(1);
      assertThat(refusal.err()).contains("has format 99", "Run the newer version that wrote it.");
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
