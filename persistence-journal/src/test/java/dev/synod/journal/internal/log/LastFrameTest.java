package dev.synod.journal.internal.log;

import static dev.synod.journal.Fixtures.events;
import static dev.synod.journal.Fixtures.store;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.synod.journal.Fixtures;
import dev.synod.journal.StorageException;
import dev.synod.journal.internal.disk.Bytes;
import dev.synod.journal.internal.disk.Faults;
import dev.synod.journal.internal.disk.MemoryDisk;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** With sectors of the real size: every tear of the last frame opens, and no damage to it does. */
class LastFrameTest {
  private static final int SECTOR = 512;

  /** What the last frame is written over. */
  enum Ground {
    PREPARED(16 << 10, 0, 1600),
    RECYCLED(16 << 10, 100, 1600),
    /** More than had been prepared. */
    LENGTHENED(96 << 10, 0, 70_000);

    final int segmentSize;
    final int earlierFrames;
    final int eventSize;

    Ground(int segmentSize, int earlierFrames, int eventSize) {
      this.segmentSize = segmentSize;
      this.earlierFrames = earlierFrames;
      this.eventSize = eventSize;
    }
  }

  private final MemoryDisk disk = new MemoryDisk("journal");
  private final Random random = new Random(1);
  private Ground ground = Ground.PREPARED;
  private String file = "";
  private byte[] before = {};
  private byte[] after = {};
  private int start;
  private int end;

  @ParameterizedTest
  @EnumSource
  void everyTearOpensWithoutTheFrame(Ground under) throws IOException {
    writeLastFrame(under);
    int sectors = (end - start) / SECTOR;
    for (int round = 0; round < sectors + 100; round++) {
      byte[] torn = after.clone();
      revert(torn, before, round % sectors);
      for (int sector = 0; round >= sectors && sector < sectors; sector++) {
        if (random.nextBoolean()) {
          revert(torn, before, sector);
        }
      }
      assertOpensWithoutTheFrame(torn);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aTearOverAnEarlierAttemptAtTheSameFrameOpens(Ground under) throws IOException {
    writeLastFrame(under);
    byte[] firstAttempt = after.clone();
    revert(firstAttempt, before, 1);
    Fixtures.replace(disk, file, firstAttempt);
    try (var journal = open()) {
      store(journal, "last", "y".repeat(under.eventSize));
    }

    // Every sector now comes from a frame of this salt and number.
    byte[] mixed = Fixtures.read(disk, file);
    revert(mixed, firstAttempt, 2);
    assertOpensWithoutTheFrame(mixed);
  }

  @ParameterizedTest
  @EnumSource
  void aFlippedBitIsDamageWhereverItIs(Ground under) throws IOException {
    writeLastFrame(under);
    Set<Long> bits = new TreeSet<>();
    // The header, a stamp among the records, and the last stamp.
    for (int from : List.of(start, start + 16, start + 32, start + SECTOR, end - SECTOR)) {
      LongStream.range(8L * from, 8L * (from + 16)).forEach(bits::add);
    }
    random.longs(500, 8L * start, 8L * end).forEach(bits::add);
    for (long bit : bits) {
      disk.flipBit(file, bit);
      assertDamaged("bit " + bit);
      disk.flipBit(file, bit);
    }
    assertThat(events(open(), "last")).hasSize(1);
  }

  @ParameterizedTest
  @EnumSource
  void garbageOfAnyLengthIsDamage(Ground under) throws IOException {
    writeLastFrame(under);
    for (int round = 0; round < 200; round++) {
      int from = round % 2 == 0 ? start : start + random.nextInt(end - start - 8);
      byte[] garbage = new byte[8 + random.nextInt(end - from - 7)];
      random.nextBytes(garbage);
      byte[] damaged = after.clone();
      System.arraycopy(garbage, 0, damaged, from, garbage.length);
      Fixtures.replace(disk, file, damaged);
      assertDamaged(garbage.length + " bytes at " + from);
    }
  }

  @ParameterizedTest
  @EnumSource
  void zeroedSectorsAndALostEndAreDamage(Ground under) throws IOException {
    writeLastFrame(under);
    for (int from = start; from < end; from += SECTOR) {
      for (int to : List.of(from + SECTOR, Math.min(from + 2 * SECTOR, end), end)) {
        byte[] zeroed = after.clone();
        Arrays.fill(zeroed, from, to, (byte) 0);
        Fixtures.replace(disk, file, zeroed);
        assertDamaged("zeros from " + from + " to " + to);
      }
    }
    for (int size = 0; size < end; size += 64) {
      Fixtures.replace(disk, file, Arrays.copyOf(after, size));
      assertDamaged("cut to " + size);
    }
  }

  private void writeLastFrame(Ground under) throws IOException {
    ground = under;
    try (var journal = open()) {
      for (int nr = 1; nr <= under.earlierFrames || lastSegment().end() > 4096; nr++) {
        journal.delete("earlier", nr - 1);
        store(journal, "earlier", "e".repeat(random.nextInt(3000)));
      }
      store(journal, "kept", "x");
      Segment last = lastSegment();
      file = last.name();
      start = (int) last.end();
      disk.setFaults(this::keepWhatIsOverwritten);
      store(journal, "last", "x".repeat(under.eventSize));
      disk.setFaults(Faults.NONE);
    }
    assertThat(lastSegment().name()).as("the frame's segment is not full").isEqualTo(file);
    end = (int) lastSegment().end();
    after = Fixtures.read(disk, file);
    assertThat(Bytes.areZeros(ByteBuffer.wrap(before), start + Stamp.BYTES, start + SECTOR))
        .as("blank beneath")
        .isEqualTo(under != Ground.RECYCLED);
  }

  private Faults.Outcome keepWhatIsOverwritten(Faults.Operation operation, String name) {
    try {
      if (operation == Faults.Operation.WRITE) {
        before = Fixtures.read(disk, name);
      }
      return Faults.Outcome.SUCCEED;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Segment lastSegment() throws IOException {
    try (var recovery = new Recovery(disk.mount())) {
      recovery.run();
      return recovery.segments().get(recovery.segments().size() - 1);
    }
  }

  private Journal open() throws IOException {
    return Journal.open(disk.mount(), new Segments.Limits(ground.segmentSize, 2), random::nextLong);
  }

  /** Gives one of the frame's sectors its older contents. */
  private void revert(byte[] bytes, byte[] older, int sector) {
    int at = start + sector * SECTOR;
    System.arraycopy(older, at, bytes, at, SECTOR);
  }

  private void assertOpensWithoutTheFrame(byte[] contents) throws IOException {
    Fixtures.replace(disk, file, contents);
    try (var journal = open()) {
      assertThat(events(journal, "kept")).hasSize(1);
      assertThat(events(journal, "last")).isEmpty();
    }
  }

  private void assertDamaged(String how) {
    assertThat(assertThrows(StorageException.Damaged.class, this::open, how).file())
        .isEqualTo(file);
  }
}
