package dev.synod.journal.internal.log;

import static dev.synod.journal.Fixtures.events;
import static dev.synod.journal.Fixtures.journalOf;
import static dev.synod.journal.Fixtures.open;
import static dev.synod.journal.Fixtures.store;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import dev.synod.journal.Fixtures;
import dev.synod.journal.StorageException;
import dev.synod.journal.internal.disk.Bytes;
import dev.synod.journal.internal.disk.Encoder;
import dev.synod.journal.internal.disk.FileHeader;
import dev.synod.journal.internal.disk.MemoryDisk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.LoggerFactory;

class JournalDamageTest {
  private static final int FRAME = 128;

  private static StorageException.Damaged damageOf(MemoryDisk disk) {
    return assertThrows(StorageException.Damaged.class, () -> open(disk));
  }

  @Test
  void everyFlippedBitIsReportedWithItsFileAndFrame() throws IOException {
    var disk = journalOf(11);
    for (int frame = 0; frame < 11; frame++) {
      String file = Segment.name(1 + frame / 8);
      long offset = frame % 8 * (long) FRAME;
      for (long bit = 8 * offset; bit < 8 * (offset + FRAME); bit++) {
        disk.flipBit(file, bit);
        assertThat(damageOf(disk).getMessage())
            .startsWith("journal/" + file + " is damaged at offset " + offset + ":");
        disk.flipBit(file, bit);
      }
    }
    assertThat(events(open(disk), "a")).hasSize(11);
  }

  @Test
  void everyFlippedBitOfTheManifestIsReported() throws IOException {
    var disk = journalOf(11);
    for (long bit = 0; bit < 8L * disk.sizes().get(Manifest.NAME); bit++) {
      disk.flipBit(Manifest.NAME, bit);
      assertThat(damageOf(disk).file()).isEqualTo(Manifest.NAME);
      disk.flipBit(Manifest.NAME, bit);
    }
  }

  @Test
  void aTornLastFrameIsDroppedAndLoggedOnce() throws IOException {
    var lines = new ListAppender<ILoggingEvent>();
    var logger = (Logger) LoggerFactory.getLogger(Journal.class);
    lines.start();
    logger.addAppender(lines);
    try {
      var disk = Fixtures.tornJournal();

      assertThat(events(open(disk), "a")).containsOnlyKeys(1L, 2L);
      store(open(disk), "a", "anew");

      assertThat(events(open(disk), "a")).containsEntry(3L, "anew");
      assertThat(lines.list)
          .map(ILoggingEvent::getFormattedMessage)
          .containsExactly("Dropped an unfinished write at offset 256 of journal/segment-00000001");
    } finally {
      logger.detachAppender(lines);
    }
  }

  @Test
  void aDroppedFrameStaysDroppedEvenIfItsMissingSectorTurnsUp() throws IOException {
    var whole = journalOf(2);
    store(open(whole), "a", "torn" + ".".repeat(40));
    byte[] sector = Arrays.copyOfRange(Fixtures.read(whole, Segment.name(1)), 320, 384);
    var disk = Fixtures.tornJournal();
    assertThat(events(open(disk), "a")).containsOnlyKeys(1L, 2L);

    Fixtures.overwrite(disk, Segment.name(1), 320, sector);

    assertThat(events(open(disk), "a")).containsOnlyKeys(1L, 2L);
  }

  @Test
  void aLastFrameThatTheManifestRecordsIsNeverTakenForTorn() throws IOException {
    var disk = journalOf(8);
    String file = Segment.name(2);
    byte[] before = Fixtures.read(disk, file);
    try (var journal = open(disk)) {
      // This frame makes the first segment dead, and the manifest that frees it records the frame.
      journal.delete("a", 8);
      journal.commit();
    }
    Fixtures.replace(disk, file, before);

    assertThat(damageOf(disk)).hasMessageContainingAll(file, "had been synced");
  }

  @ParameterizedTest
  @ValueSource(strings = {"manifest", "segment-00000001", "segment-00000002", "segment-00000003"})
  void anyMissingFileIsDamage(String file) throws IOException {
    var disk = journalOf(20);
    disk.mount().delete(file);

    assertThat(damageOf(disk)).hasMessageContainingAll(file, "missing");
  }

  @Test
  void aFullSegmentCutShortIsDamageEvenBetweenFrames() throws IOException {
    var disk = journalOf(11);
    String file = Segment.name(1);
    Fixtures.replace(disk, file, Arrays.copyOf(Fixtures.read(disk, file), 5 * FRAME));

    assertThat(damageOf(disk).offset()).isEqualTo(5L * FRAME);
  }

  @Test
  void aManifestOlderThanItsSegmentsIsDamage() throws IOException {
    var disk = journalOf(3);
    byte[] old = Fixtures.read(disk, Manifest.NAME);
    var journal = open(disk);
    for (int i = 0; i < 20; i++) {
      store(journal, "a", "x");
    }
    Fixtures.replace(disk, Manifest.NAME, old);

    assertThat(damageOf(disk)).hasMessageContaining("newer than the manifest");
  }

  @Test
  void damageAfterOpeningIsNeitherReplayedNorCopied() throws IOException {
    var disk = journalOf(1);
    var journal = open(disk);
    disk.flipBit(Segment.name(1), 8 * 60);

    assertThrows(StorageException.Damaged.class, () -> events(journal, "a"));
    for (int i = 0; i < 10; i++) {
      store(journal, "hot", "x".repeat(1000));
      store(journal, "idle", "x".repeat(200));
    }
    journal.delete("hot", 10);
    journal.commit();
    assertThrows(StorageException.Damaged.class, journal::commit);
  }

  @Test
  void aManifestAndItsListingsMayGainFields() throws IOException {
    var disk = journalOf(11);
    var in = ByteBuffer.wrap(Fixtures.bodyOf(Fixtures.read(disk, Manifest.NAME)));
    var out = Encoder.onHeap();
    out.putInt(in.getInt());
    while (in.hasRemaining()) {
      ByteBuffer listing = Bytes.field(in);
      out.putField(ByteBuffer.allocate(listing.remaining() + 8).put(listing).putLong(-1).flip());
    }
    out.putText("a later field");
    Fixtures.replace(disk, Manifest.NAME, FileHeader.wrap(out.from(0)).array());

    assertThat(events(open(disk), "a")).hasSize(11);
  }

  @Test
  void aNewerFormatIsRefusedAndLeftAlone() throws IOException {
    var disk = journalOf(3);
    byte[] newer = Fixtures.withFormat(Fixtures.read(disk, Manifest.NAME), 3);
    Fixtures.replace(disk, Manifest.NAME, newer);

    assertThatThrownBy(() -> open(disk))
        .isInstanceOf(StorageException.NewerFormat.class)
        .hasMessageContainingAll("format 3", "up to format 2");
    assertThat(Fixtures.read(disk, Manifest.NAME)).isEqualTo(newer);
  }
}
