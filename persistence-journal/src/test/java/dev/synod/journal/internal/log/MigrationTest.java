package dev.synod.journal.internal.log;

import static dev.synod.journal.Fixtures.events;
import static dev.synod.journal.Fixtures.store;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.synod.journal.Fixtures;
import dev.synod.journal.Mishap;
import dev.synod.journal.StorageException;
import dev.synod.journal.internal.disk.Faults.Operation;
import dev.synod.journal.internal.disk.Faults.Outcome;
import dev.synod.journal.internal.disk.FileHeader;
import dev.synod.journal.internal.disk.MemoryDisk;
import dev.synod.journal.internal.snapshot.Snapshots;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.pekko.persistence.SnapshotSelectionCriteria;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Opens the committed directories of a cluster of format 1, on disks that fail. */
class MigrationTest {
  private static final Path CLUSTER = Path.of("../src/test/fixtures/format-1-cluster");
  private static final List<String> VOTERS = List.of("a", "b", "c", "d");
  private static final Segments.Limits LIMITS = new Segments.Limits(16 << 10, 1);
  private static final String NEW_ID = "new";

  private final SplittableRandom random = new SplittableRandom(1);

  /** All that a journal holds of one persistence id. */
  private record History(long highest, Map<Long, ByteBuffer> events) {}

  @ParameterizedTest
  @EnumSource
  void aMishapAtAnyOperationLosesNothing(Mishap mishap) throws IOException {
    for (String voter : VOTERS) {
      for (boolean torn : List.of(false, true)) {
        MemoryDisk original = load(voter, "journal");
        // A spare, of which the fixtures happen to have none.
        add(original, Segment.name(99), Fixtures.read(original, firstSegment(original)));
        if (torn) {
          tearLastFrame(original);
        }
        strikeEachOperation(mishap, original, "%s, torn %s".formatted(voter, torn));
      }
    }
  }

  private void strikeEachOperation(Mishap mishap, MemoryDisk original, String name)
      throws IOException {
    Map<String, History> expected = contents(original);
    List<Operation> operations = new ArrayList<>();
    MemoryDisk healthy = copy(original);
    healthy.setFaults(
        (operation, file) -> {
          operations.add(operation);
          return Outcome.SUCCEED;
        });
    assertThat(migrateAndWrite(healthy)).isTrue();
    assertThat(operations).contains(Operation.values());

    // Nothing changes until the reads of recovery are over, so a few of those stand for all.
    int firstChange = operations.indexOf(Operation.SYNC_DIRECTORY);
    for (int at = 0; at < operations.size(); at += at < firstChange - 50 ? 50 : 1) {
      for (boolean thenPowerCut : List.of(false, true)) {
        String description = "%s, %s at operation %s".formatted(name, mishap, at);
        MemoryDisk disk = copy(original);
        mishap.strike(disk, at, random);
        assertThat(migrateAndWrite(disk)).as(description).isFalse();
        if (thenPowerCut) {
          disk.cutPower(random);
        }
        assertOldVersionReadsAllOrRefuses(disk, original);

        assertThat(migrateAndWrite(disk)).as(description).isTrue();
        disk.cutPower(random);
        Map<String, History> found = contents(disk);
        assertThat(found.remove(NEW_ID)).as(description).isNotNull();
        assertThat(found.equals(expected)).as(description).isTrue();
      }
    }
  }

  /** While the manifest is of format 1, no file has come or gone, and it lists what it did. */
  private static void assertOldVersionReadsAllOrRefuses(MemoryDisk disk, MemoryDisk original)
      throws IOException {
    if (FileHeader.formatOf(disk.mount(), Manifest.NAME) == FormatOne.NUMBER) {
      Map<String, Integer> sizes = disk.sizes();
      sizes.remove(FileHeader.STAGED);
      assertThat(sizes).isEqualTo(original.sizes());
      assertThat(Fixtures.read(disk, Manifest.NAME))
          .isEqualTo(Fixtures.read(original, Manifest.NAME));
    }
  }

  @Test
  void oneNewSegmentIsAllTheRoomItNeeds() throws IOException {
    for (String voter : VOTERS) {
      MemoryDisk disk = load(voter, "journal");
      disk.setCapacity(disk.bytesUsed() + (65 << 10));

      store(Fixtures.open(disk.mount(), new Segments.Limits(32 << 20, 4)), NEW_ID, "x");

      assertThat(contents(disk)).containsKey(NEW_ID);
    }
  }

  @Test
  void oldSegmentsAreCompactedAndDeletedAndNeverWrittenAgain() throws IOException {
    MemoryDisk disk = load("a", "journal");
    Map<String, History> expected = contents(disk);
    Set<String> old = new TreeSet<>(disk.sizes().keySet());
    old.remove(Manifest.NAME);

    var journal = Fixtures.open(disk.mount(), new Segments.Limits(4 << 10, 4));
    disk.setFaults(
        (operation, file) ->
            operation == Operation.WRITE && old.contains(file) ? Outcome.FAIL : Outcome.SUCCEED);
    assertThat(journal.isCompacting()).isTrue();
    while (journal.isCompacting()) {
      journal.commit();
    }
    assertThat(contents(disk)).isEqualTo(expected);

    for (String id : expected.keySet()) {
      journal.delete(id, Long.MAX_VALUE);
    }
    for (int i = 0; i < 500; i++) {
      journal.delete(NEW_ID, Long.MAX_VALUE);
      store(journal, NEW_ID, "x".repeat(1000));
    }
    assertThat(events(journal, NEW_ID)).containsOnlyKeys(500L);
    Set<String> listedInFormatOne = new TreeSet<>();
    for (Manifest.Listing listing : Manifest.read(disk.mount()).listings()) {
      if (listing.format() == FormatOne.NUMBER) {
        listedInFormatOne.add(Segment.name(listing.fileNumber()));
      }
    }
    old.retainAll(disk.sizes().keySet());
    assertThat(old).hasSizeLessThanOrEqualTo(1).isEqualTo(listedInFormatOne);
  }

  @Test
  void onceMigratedTheLastOldFrameIsGuardedLikeAnyOther() throws IOException {
    MemoryDisk disk = load("a", "journal");
    Segment last = lastSegment(disk);
    Fixtures.open(disk.mount(), LIMITS).close();

    disk.flipBit(last.name(), 8 * (last.lastFrame() + 40));

    var damage = assertThrows(StorageException.Damaged.class, () -> contents(disk));
    assertThat(damage.offset()).isEqualTo(last.lastFrame());
  }

  @Test
  void aDamagedDirectoryIsLeftInItsOldFormat() throws IOException {
    MemoryDisk disk = load("a", "journal");
    disk.flipBit(lastSegment(disk).name(), 8 * 40);
    disk.setFaults(
        (operation, file) -> operation == Operation.READ ? Outcome.SUCCEED : Outcome.FAIL);

    assertThrows(StorageException.Damaged.class, () -> Fixtures.open(disk.mount(), LIMITS));
  }

  @Test
  void snapshotsAreReadWhereTheyLie() throws IOException {
    for (String voter : VOTERS) {
      MemoryDisk disk = load(voter, "snapshots");
      disk.setFaults(
          (operation, file) ->
              operation == Operation.READ || operation == Operation.SYNC_DIRECTORY
                  ? Outcome.SUCCEED
                  : Outcome.FAIL);

      var seats =
          Snapshots.open(disk.mount())
              .load("synod/" + voter + "/machine/seats", SnapshotSelectionCriteria.latest());

      assertThat(seats.orElseThrow().state())
          .hasSize(3477)
          .asString(ISO_8859_1)
          .contains("customer-1");
    }
  }

  /** False if an I/O error ended the process. */
  private boolean migrateAndWrite(MemoryDisk disk) {
    disk.killProcess();
    try (var journal = Journal.open(disk.mount(), LIMITS, random::nextLong)) {
      store(journal, NEW_ID, "x".repeat(2000));
      return true;
    } catch (StorageException e) {
      throw new AssertionError(e);
    } catch (IOException injected) {
      return false;
    }
  }

  /** Leaves the header of the last frame, and not its records. */
  private static void tearLastFrame(MemoryDisk disk) throws IOException {
    Segment last = lastSegment(disk);
    Fixtures.overwrite(disk, last.name(), (int) last.lastFrame() + 32, new byte[32]);
    assertThat(lastSegment(disk).end()).isEqualTo(last.lastFrame());
  }

  private static String firstSegment(MemoryDisk disk) throws IOException {
    return Segment.name(Manifest.read(disk.mount()).listings().get(0).fileNumber());
  }

  private static Segment lastSegment(MemoryDisk disk) throws IOException {
    try (var recovery = new Recovery(disk.mount())) {
      recovery.run();
      return recovery.segments().get(recovery.segments().size() - 1);
    }
  }

  /** Reads without writing. */
  private static Map<String, History> contents(MemoryDisk disk) throws IOException {
    Map<String, History> histories = new TreeMap<>();
    try (var recovery = new Recovery(disk.mount())) {
      recovery.run();
      for (String id : recovery.index().histories().keySet()) {
        Map<Long, ByteBuffer> events = new TreeMap<>();
        for (Location location : recovery.index().events(id, 1, Long.MAX_VALUE)) {
          ByteBuffer record = location.segment.read(location);
          events.put(RecordHeader.read(record).sequenceNr(), record);
        }
        histories.put(id, new History(recovery.index().highestSequenceNr(id), events));
      }
    }
    return histories;
  }

  private static MemoryDisk load(String voter, String directory) throws IOException {
    var disk = new MemoryDisk(directory);
    try (var files = Files.list(CLUSTER.resolve(voter).resolve(directory))) {
      for (Path file : files.filter(file -> !file.endsWith("lock")).toList()) {
        add(disk, String.valueOf(file.getFileName()), Files.readAllBytes(file));
      }
    }
    return disk;
  }

  private static MemoryDisk copy(MemoryDisk original) throws IOException {
    var disk = new MemoryDisk("journal");
    for (String name : original.sizes().keySet()) {
      add(disk, name, Fixtures.read(original, name));
    }
    return disk;
  }

  private static void add(MemoryDisk disk, String name, byte[] contents) throws IOException {
    disk.mount().create(name).close();
    Fixtures.overwrite(disk, name, 0, contents);
    disk.mount().syncDirectory();
  }
}
