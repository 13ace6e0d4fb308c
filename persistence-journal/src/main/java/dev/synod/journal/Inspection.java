package dev.synod.journal;

import dev.synod.journal.internal.PluginSettings;
import dev.synod.journal.internal.disk.Disk;
import dev.synod.journal.internal.disk.LocalDisk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * What a stopped node's directory holds, found by checking every checksum and writing nothing.
 *
 * @param format of the journal's manifest, or else the highest among the snapshots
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

  private static Optional<Disk> existing(Path directory) {
    // Not isDirectory, which would report a directory that this user may not read as absent.
    return Files.notExists(directory)
        ? Optional.empty()
        : Optional.of(LocalDisk.readOnly(directory));
  }
}
