package dev.synod.journal;

import dev.synod.journal.Inspection.Damage;
import dev.synod.journal.Inspection.History;
import dev.synod.journal.Inspection.Position;
import dev.synod.journal.Inspection.SegmentSummary;
import dev.synod.journal.Inspection.Snapshot;
import dev.synod.journal.internal.PluginSettings;
import dev.synod.journal.internal.disk.Disk;
import dev.synod.journal.internal.disk.FileHeader;
import dev.synod.journal.internal.log.Index;
import dev.synod.journal.internal.log.Recovery;
import dev.synod.journal.internal.log.Segment;
import dev.synod.journal.internal.snapshot.SnapshotFile;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;

/** Makes one {@link Inspection}, from disks that it locks and only reads. */
final class Inspector {
  private final List<SegmentSummary> segments = new ArrayList<>();
  private final Map<String, Index.History> events = new TreeMap<>();
  private final Map<String, Snapshot> snapshots = new TreeMap<>();
  private final List<Damage> damage = new ArrayList<>();
  private Optional<Position> tornTail = Optional.empty();
  private OptionalInt journalFormat = OptionalInt.empty();
  private final SortedSet<Integer> snapshotFormats = new TreeSet<>();
  private long bytes;

  Inspection inspect(Optional<Disk> journalDisk, Optional<Disk> snapshotDisk) throws IOException {
    Closeable journalLock = lock(journalDisk);
    try (journalLock) {
      Closeable snapshotLock = lock(snapshotDisk);
      try (snapshotLock) {
        if (journalDisk.isPresent()) {
          readJournal(journalDisk.get());
        }
        if (snapshotDisk.isPresent()) {
          readSnapshots(snapshotDisk.get());
        }
      }
    }
    SortedSet<String> ids = new TreeSet<>(events.keySet());
    ids.addAll(snapshots.keySet());
    List<History> histories = ids.stream().map(this::history).toList();
    return new Inspection(
        journalFormat.orElse(
            snapshotFormats.isEmpty() ? FileHeader.FORMAT : snapshotFormats.last()),
        bytes,
        List.copyOf(segments),
        histories,
        tornTail,
        List.copyOf(damage));
  }

  private static Closeable lock(Optional<Disk> disk) throws IOException {
    return disk.isPresent() ? disk.get().lock() : () -> {};
  }

  private void readJournal(Disk disk) throws IOException {
    String directory = PluginSettings.JOURNAL_DIRECTORY + "/";
    countBytes(disk);
    try (var recovery = new Recovery(disk)) {
      try {
        recovery.run();
      } catch (StorageException.Damaged e) {
        note(directory, e);
      }
      for (Segment s : recovery.segments()) {
        segments.add(
            new SegmentSummary(
                directory + s.name(), s.fileSize(), s.end(), s.liveBytes(), s.lastFrame()));
      }
      if (recovery.isTorn()) {
        SegmentSummary last = segments.get(segments.size() - 1);
        tornTail = Optional.of(new Position(last.file(), last.used()));
      }
      journalFormat = recovery.format();
      events.putAll(recovery.index().histories());
    }
  }

  private void readSnapshots(Disk disk) throws IOException {
    countBytes(disk);
    for (String name : disk.list().stream().filter(SnapshotFile::isName).toList()) {
      try {
        SnapshotFile file = SnapshotFile.read(disk, name);
        file.verifyState(disk);
        snapshotFormats.add(FileHeader.formatOf(disk, name));
        snapshots.put(
            file.persistenceId(),
            new Snapshot(file.sequenceNr(), file.timestamp(), file.stateLength()));
      } catch (StorageException.Damaged e) {
        note(PluginSettings.SNAPSHOT_DIRECTORY + "/", e);
      }
    }
  }

  private void countBytes(Disk disk) throws IOException {
    for (String name : disk.list()) {
      try (var file = disk.open(name)) {
        bytes += file.size();
      }
    }
  }

  private void note(String directory, StorageException.Damaged e) {
    var position = new Position(directory + e.file(), e.offset());
    damage.add(new Damage(position, String.valueOf(e.getMessage())));
  }

  private History history(String id) {
    Index.History history = events.getOrDefault(id, new Index.History());
    return new History(
        id,
        history.eventCount(),
        history.lowestSequenceNr(),
        history.highestSequenceNr(),
        Optional.ofNullable(snapshots.get(id)));
  }
}
