package dev.synod.journal;

import static dev.synod.journal.Fixtures.bodyOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.journal.internal.disk.Encoder;
import dev.synod.journal.internal.disk.MemoryDisk;
import dev.synod.journal.internal.log.JournalFuzzer;
import dev.synod.journal.internal.log.Manifest;
import dev.synod.journal.internal.log.Segment;
import dev.synod.journal.internal.snapshot.SnapshotFuzzer;
import dev.synod.journal.internal.snapshot.Snapshots;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Feeds the fuzz targets seeded mutations of sound files. They throw on any unclear outcome. */
class DecoderPropertyTest {
  private static final int[] EXTREMES = {0, 1, -1, Integer.MAX_VALUE, Integer.MIN_VALUE, 1 << 30};

  private final Random random = new Random(1);
  private final Set<Boolean> outcomes = new HashSet<>();

  @Test
  void anyJournalOpensOrIsRefusedClearly() throws IOException {
    var disk = Fixtures.journalOf(1);
    byte[] manifest = Fixtures.read(disk, Manifest.NAME);
    byte[] segment = Fixtures.read(disk, Segment.name(1));
    var out = Encoder.onHeap();
    out.putText("a");
    out.putLong(1);
    out.putBoolean(false);
    byte[] records = new byte[Integer.BYTES + out.size()];
    ByteBuffer.wrap(records).putInt(out.size()).put(out.from(0));
    byte[] formatOne = Files.readAllBytes(Path.of("src/test/resources/format-1/journal/manifest"));
    var sound = List.of(manifest, bodyOf(manifest), segment, records, bodyOf(formatOne));

    for (int i = 0; i < 6000; i++) {
      int mode = i % JournalFuzzer.MODES;
      outcomes.add(JournalFuzzer.opens(mode, mutated(sound.get(mode))));
    }

    assertThat(outcomes).containsOnly(true, false);
  }

  @Test
  void anySnapshotLoadsOrIsRefusedClearly() throws IOException {
    var disk = new MemoryDisk("snapshots");
    Fixtures.save(Snapshots.open(disk.mount()), "", 0, "");
    byte[] file = Fixtures.read(disk, SnapshotFuzzer.NAME);

    for (int i = 0; i < 3000; i++) {
      outcomes.add(SnapshotFuzzer.loads(false, mutated(file)));
      outcomes.add(SnapshotFuzzer.loads(true, mutated(bodyOf(file))));
    }

    assertThat(outcomes).containsOnly(true, false);
  }

  private byte[] mutated(byte[] sound) {
    byte[] bytes = sound.clone();
    int at = random.nextInt(bytes.length - Integer.BYTES + 1);
    switch (random.nextInt(4)) {
      case 0 -> bytes[at] = (byte) random.nextInt();
      case 1 -> ByteBuffer.wrap(bytes).putInt(at, EXTREMES[random.nextInt(EXTREMES.length)]);
      case 2 -> bytes = Arrays.copyOf(bytes, random.nextInt(2 * bytes.length));
      default -> random.nextBytes(bytes);
    }
    return bytes;
  }
}
