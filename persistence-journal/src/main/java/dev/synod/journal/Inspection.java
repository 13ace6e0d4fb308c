package dev.synod.journal;

import dev.synod.journal.internal.PluginSettings;
import dev.synod.journal.internal.disk.Disk;
import dev.synod.journal.internal.disk.FileHeader;
import dev.synod.journal.internal.disk.LocalDisk;
import dev.synod.journal.internal.log.Index;
import dev.synod.journal.internal.log.Recovery;
import dev.synod.journal.internal.log.Segment;
import dev.synod.journal.internal.snapshot.SnapshotFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * What a stopped node's directory holds, found by checking every checksum and writing nothing.
 *
 * @param format the version of the files
 * @param bytes the length of all files, spare segments included
 * @param segments the journal's segments, oldest first, as far as the first damage
 * @param histories sorted by persistence id
 * @param tornTail an unfinished last write, which the next start will drop
 * @param damage the journal's first damage, then each damaged snapshot; empty if all is sound
 */
public record Inspection(
    int format,
    long bytes,
    List<SegmentSummary> segments,
    List<History> histories,
    Optional<Position> tornTail,
    List<Damage> damage) {

  /**
   * One file of the journal.
   *
   * @param used where its frames end
   * @param live how many of those bytes are still needed
   * @param lastFrame where its last frame begins
   */
  public record SegmentSummary(String file, long bytes, long used, long live, long lastFrame) {}

  /**
   * One persistence id.
   *
   * @param lowestSequenceNr of the events that are left, or zero if there is none
   * @param highestSequenceNr ever stored, even if deleted since
   * @param snapshot the newest sound one
   */
  public record History(
      String persistenceId,
      long events,
      long lowestSequenceNr,
      long highestSequenceNr,
      Optional<Snapshot> snapshot) {}

  /** A snapshot, with the size of its serialized state. */
  public record Snapshot(long sequenceNr, long timestamp, long bytes) {}

  /** A place in a file, which is named relative to the data directory. */
  public record Position(String file, long offset) {}

  /** A failed check, with the message that a starting node would give. */
  public record Damage(Position position, String message) {}

  /**
   * Inspects a data directory.
   *
   * @throws StorageException.Locked if a live process holds it
   * @throws StorageException.NewerFormat if a later version wrote it
   * @throws NoSuchFileException if it holds neither a journal nor snapshots
   */
  public static Inspection of(Path dataDir) throws IOException {
    var journal = existing(dataDir.resolve(PluginSettings.JOURNAL_DIRECTORY));
    var snapshots = existing(dataDir.resolve(PluginSettings.SNAPSHOT_DIRECTORY));
    if (journal.isEmpty() && snapshots.isEmpty()) {
      throw new NoSuchFileException(dataDir.toString(), null, "not a Synod data directory");
    }
    return new Inspector().inspect(journal, snapshots);
  }

  /** Inspects two disks that no process holds, such as a simulator's. */
  public static Inspection of(Disk journal, Disk snapshots) throws IOException {
    return new Inspector().inspect(Optional.of(journal), Optional.of(snapshots));
  }

  private static Optional<Disk> existing(Path directory) {
    // Not isDirectory, which would report a directory that this user may not read as absent.
    return Files.notExists(directory)
        ? Optional.empty()
        : Optional.of(LocalDisk.readOnly(directory));
  }

  private static final class Inspector {
    private final List<SegmentSummary> segments = new ArrayList<>();
    private final Map<String, Index.History> events = new TreeMap<>();
    private final Map<String, Snapshot> snapshots = new TreeMap<>();
    private final List<Damage> damage = new ArrayList<>();
    private Optional<Position> tornTail = Optional.empty();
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
          FileHeader.FORMAT,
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
        for (Segment s : recovery.segments) {
          segments.add(
              new SegmentSummary(
                  directory + s.name(), s.fileSize(), s.end(), s.liveBytes(), s.lastFrame()));
        }
        if (recovery.torn) {
          SegmentSummary last = segments.get(segments.size() - 1);
          tornTail = Optional.of(new Position(last.file, last.used));
        }
        events.putAll(recovery.index.histories());
      }
    }

    private void readSnapshots(Disk disk) throws IOException {
      countBytes(disk);
      for (String name : disk.list().stream().filter(SnapshotFile::isName).toList()) {
        try {
          SnapshotFile file = SnapshotFile.read(disk, name);
          file.verifyState(disk);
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
}
