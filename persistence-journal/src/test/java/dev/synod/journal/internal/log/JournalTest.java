package dev.synod.journal.internal.log;

import static dev.synod.journal.Fixtures.event;
import static dev.synod.journal.Fixtures.events;
import static dev.synod.journal.Fixtures.open;
import static dev.synod.journal.Fixtures.store;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.journal.Fixtures;
import dev.synod.journal.internal.disk.Encoder;
import dev.synod.journal.internal.disk.Faults.Operation;
import dev.synod.journal.internal.disk.Faults.Outcome;
import dev.synod.journal.internal.disk.MemoryDisk;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JournalTest {
  private final MemoryDisk disk = new MemoryDisk("journal");
  private final List<Operation> operations = new ArrayList<>();

  private void recordOperations() {
    disk.setFaults(
        (operation, file) -> {
          operations.add(operation);
          return Outcome.SUCCEED;
        });
  }

  /** Commits until compaction is done, as the plugin does. */
  private static void settle(Journal journal) throws IOException {
    journal.commit();
    for (int step = 0; step < 1000 && journal.isCompacting(); step++) {
      journal.commit();
    }
    assertThat(journal.isCompacting()).isFalse();
  }

  private static int frameBytes(String id, int eventSize) {
    int fieldsAndLengths = 21;
    return new FrameLayout(Fixtures.TINY.block(), fieldsAndLengths + id.length() + eventSize)
        .size();
  }

  private Journal afterPowerCut() throws IOException {
    disk.cutPower(new Random(1));
    return open(disk);
  }

  @Test
  void waitingWritesAndDeletionsShareOneWriteAndOneSync() throws IOException {
    var journal = open(disk);
    store(journal, "a", "first");
    recordOperations();

    journal.append("a", List.of(event(2, "x"), event(3, "y")));
    journal.append("b", List.of(event(1, "z")));
    journal.delete("a", 1);
    journal.commit();

    assertThat(operations).containsExactly(Operation.WRITE, Operation.SYNC);
    assertThat(events(afterPowerCut(), "a")).isEqualTo(Map.of(2L, "x", 3L, "y"));
  }

  @Test
  void aReadSeesOnlyDurableWritesAndAllThatCameBeforeIt() throws IOException {
    var journal = open(disk);
    journal.append("a", List.of(event(1, "x")));
    assertThat(journal.highestSequenceNr("a")).isEqualTo(1);

    journal = afterPowerCut();
    journal.append("a", List.of(event(2, "y")));
    assertThat(events(journal, "a")).containsOnlyKeys(1L, 2L);
    assertThat(events(afterPowerCut(), "a")).containsOnlyKeys(1L, 2L);
  }

  @Test
  void replayReadsOnlyTheRangeAsked() throws IOException {
    var journal = open(disk);
    for (int i = 0; i < 100; i++) {
      store(journal, "a", "x");
    }
    recordOperations();
    List<Long> seen = new ArrayList<>();

    journal.replay("a", 40, 42, Long.MAX_VALUE, (nr, bytes) -> seen.add(nr));
    journal.replay("a", 90, 100, 2, (nr, bytes) -> seen.add(nr));
    journal.replay("a", 5, 4, 10, (nr, bytes) -> seen.add(nr));

    assertThat(seen).containsExactly(40L, 41L, 42L, 90L, 91L);
    assertThat(operations).as("each record, and any bytes under stamps").hasSizeBetween(5, 10);
  }

  @Test
  void aReusedSequenceNumberIsRefusedEvenIfUncommittedOrDeleted() throws IOException {
    var journal = open(disk);
    assertThat(journal.append("a", List.of(event(5, "after a gap")))).isEmpty();
    assertThat(journal.append("a", List.of(event(5, "again"))).orElseThrow())
        .hasMessageContaining("Sequence number 5 of [a]");

    journal.delete("a", Long.MAX_VALUE);
    journal.commit();
    journal = afterPowerCut();

    assertThat(journal.highestSequenceNr("a")).isEqualTo(5);
    assertThat(journal.append("a", List.of(event(5, "again")))).isPresent();
    assertThat(journal.append("a", List.of(event(6, "next")))).isEmpty();
    assertThat(events(journal, "a")).isEqualTo(Map.of(6L, "next"));
  }

  @Test
  void aRefusedWriteLeavesNothingBehindAndSparesItsNeighbours() throws IOException {
    var journal = open(disk);
    var tooLarge = new Journal.Event(3, out -> out.reserve(Encoder.MAX_BYTES));

    journal.append("a", List.of(event(1, "before")));
    assertThat(journal.append("a", List.of(event(2, "lost"), tooLarge)).orElseThrow())
        .hasMessageContaining("256 MiB");
    assertThat(journal.append("half a pair " + (char) 0xd800, List.of(event(1, "x")))).isPresent();
    journal.append("a", List.of(event(2, "after")));
    journal.commit();

    assertThat(events(afterPowerCut(), "a")).isEqualTo(Map.of(1L, "before", 2L, "after"));
  }

  @Test
  void aFrameMayBeLargerThanASegmentAndItsSpaceIsGivenBack() throws IOException {
    var journal = open(disk);
    store(journal, "a", "x".repeat(100_000));

    journal = afterPowerCut();
    assertThat(events(journal, "a").get(1L)).hasSize(100_000);
    journal.delete("a", 1);
    journal.commit();

    assertThat(disk.bytesUsed()).isLessThan(2048);
  }

  @Test
  void aNearlyEmptyJournalIsSmall() throws IOException {
    store(open(disk.mount(), new Segments.Limits(32 << 20, 4)), "a", "x");

    assertThat(disk.bytesUsed()).isLessThan(100_000);
  }

  @Test
  void deletedEventsFreeTheirSpaceAlthoughIdleIdsHaveEventsInEverySegment() throws IOException {
    var journal = open(disk);
    store(journal, "emptied", "x");
    journal.delete("emptied", 1);
    for (int i = 1; i <= 1000; i++) {
      store(journal, "hot", "x".repeat(200));
      if (i % 4 == 1) {
        store(journal, "idle", "");
      }
      if (i % 10 == 0) {
        journal.delete("hot", i - 1);
      }
      assertThat(disk.bytesUsed()).as("of 250 kB written").isLessThan(30_000);
    }
    settle(journal);

    // Twice the live bytes, two segments of waste, the active one and two spares.
    int liveBytes = 250 * 25 + 300;
    assertThat(Segment.fileNumbersAmong(disk.mount().list()))
        .hasSizeLessThanOrEqualTo(2 * liveBytes / 1024 + 2 + 1 + 2);
    assertThat(disk.sizes().values())
        .as("a file overshoots by one frame")
        .allMatch(size -> size < 2048);
    journal = afterPowerCut();
    assertThat(events(journal, "idle")).hasSize(250);
    assertThat(events(journal, "hot")).containsOnlyKeys(1000L);
    assertThat(events(journal, "emptied")).isEmpty();
    assertThat(journal.highestSequenceNr("emptied")).isEqualTo(1);
  }

  @Test
  void aSteadyLoadRecyclesSegmentsAndLeavesLongLivedEventsInPlace() throws IOException {
    var journal = open(disk);
    for (int i = 0; i < 100; i++) {
      store(journal, "archive", "x".repeat(470));
    }
    for (int i = 1; i <= 1000; i++) {
      if (i == 100) {
        recordOperations();
      }
      store(journal, "hot", "x".repeat(160));
      if (i % 8 == 0) {
        journal.delete("hot", i);
      }
    }

    assertThat(operations).doesNotContain(Operation.READ, Operation.DELETE);
    assertThat(Collections.frequency(operations, Operation.CREATE))
        .as("only manifests are created")
        .isEqualTo(Collections.frequency(operations, Operation.RENAME));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 30, 200, 480, 520, 1100})
  void compactionEndsAndCopiesNoMoreThanWasWritten(int eventSize) throws IOException {
    var journal = open(disk);
    for (int i = 0; i < 200; i++) {
      store(journal, "kept", "x".repeat(eventSize));
      store(journal, "deleted", "x".repeat(2 * eventSize));
    }
    journal.delete("deleted", 200);
    settle(journal);

    long written = 200L * (frameBytes("kept", eventSize) + frameBytes("deleted", 2 * eventSize));
    assertThat(disk.bytesRead()).isLessThanOrEqualTo(written);
    assertThat(events(afterPowerCut(), "kept")).hasSize(200);
  }
}
