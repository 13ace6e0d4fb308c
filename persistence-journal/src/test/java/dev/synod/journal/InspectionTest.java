package dev.synod.journal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.synod.journal.Inspection.History;
import dev.synod.journal.Inspection.Position;
import dev.synod.journal.internal.disk.Faults.Operation;
import dev.synod.journal.internal.disk.Faults.Outcome;
import dev.synod.journal.internal.disk.MemoryDisk;
import dev.synod.journal.internal.log.Segment;
import dev.synod.journal.internal.snapshot.SnapshotFile;
import dev.synod.journal.internal.snapshot.Snapshots;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class InspectionTest {
  /** Written once, and never again: every later version must open it. */
  private static final Path FORMAT_1 = Path.of("src/test/resources/format-1");

  @TempDir Path dir;
  private final MemoryDisk snapshots = new MemoryDisk("snapshots");

  private Inspection inspect(MemoryDisk journal) throws IOException {
    for (var disk : List.of(journal, snapshots)) {
      disk.setFaults(
          (operation, file) -> operation == Operation.READ ? Outcome.SUCCEED : Outcome.FAIL);
    }
    return new Inspector().inspect(Optional.of(journal.mount()), Optional.of(snapshots.mount()));
  }

  @Test
  void aDirectoryOfFormat1IsSummarisedUntouchedAndRecoveredWhole() throws Exception {
    try (var files = Files.walk(FORMAT_1)) {
      for (Path file : files.skip(1).toList()) {
        Files.copy(file, dir.resolve(FORMAT_1.relativize(file)));
      }
    }

    Inspection found = Inspection.of(dir);

    assertThat(found.format()).isEqualTo(1);
    assertThat(found.damage()).isEmpty();
    assertThat(found.tornTail()).isEmpty();
    assertThat(found.histories())
        .extracting(
            History::persistenceId,
            History::events,
            History::lowestSequenceNr,
            History::highestSequenceNr,
            history -> history.snapshot().map(Inspection.Snapshot::sequenceNr).orElse(0L))
        .containsExactly(
            tuple("emptied", 0L, 0L, 1L, 0L),
            tuple("idle", 1L, 1L, 1L, 0L),
            tuple("orders|zürich", 10L, 21L, 30L, 20L));
    assertThat(dir.resolve("journal/lock")).doesNotExist();
    assertThat(dir.resolve("snapshots/lock")).doesNotExist();

    try (var node = new PluginHost(PluginHost.in(dir))) {
      assertThat(node.start("idle").reply()).isEqualTo(List.of("still here"));
      assertThat(node.start("emptied").recovered().ask(new PluginHost.Persist("x"))).isEqualTo(2L);
      assertThat(node.start("orders|zürich").reply())
          .isEqualTo(
              IntStream.rangeClosed(20, 30)
                  .mapToObj(nr -> (nr == 20 ? "state " : "order ") + nr)
                  .toList());
    }

    Inspection migrated = Inspection.of(dir);
    assertThat(migrated.format()).isEqualTo(2);
    assertThat(migrated.damage()).isEmpty();
    assertThat(migrated.histories()).containsAll(found.histories().subList(1, 3));
  }

  @Test
  void reportsATornTailWithoutRepairingIt() throws IOException {
    var journal = Fixtures.tornJournal();

    Inspection found = inspect(journal);

    assertThat(found.tornTail()).contains(new Position("journal/segment-00000001", 256));
    assertThat(found.damage()).isEmpty();
    assertThat(found.bytes()).isEqualTo(journal.bytesUsed());
    assertThat(found.segments()).map(Inspection.SegmentSummary::used).containsExactly(256L);
  }

  @Test
  void reportsTheJournalsDamageAndEachSnapshots() throws IOException {
    var journal = Fixtures.journalOf(11);
    journal.flipBit(Segment.name(1), 8 * 300);
    Fixtures.save(Snapshots.open(snapshots.mount()), "b", 7, "x".repeat(1_500_000));
    Fixtures.save(Snapshots.open(snapshots.mount()), "b", 8, "x".repeat(1_500_000));
    snapshots.flipBit(SnapshotFile.name("b", 8), 8 * 1_400_000);

    assertThat(inspect(journal).damage())
        .map(Inspection.Damage::position)
        .containsExactly(
            new Position("journal/segment-00000001", 256),
            new Position("snapshots/" + SnapshotFile.name("b", 8), 52));
  }

  @Test
  void anotherDirectoryIsNotMistakenForAnEmptyOne() {
    assertThrows(NoSuchFileException.class, () -> Inspection.of(dir));
    assertThat(dir).isEmptyDirectory();
  }
}
