package dev.synod.journal.internal.snapshot;

import dev.synod.journal.internal.FailStop;
import dev.synod.journal.internal.RequestFailure;
import dev.synod.journal.internal.disk.Disk;
import dev.synod.journal.internal.disk.FileHeader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import org.apache.pekko.persistence.SnapshotSelectionCriteria;

/**
 * Snapshots, one to a file. An {@link IOException} leaves the directory in doubt, and {@link
 * FailStop} then ends its use. What concerns one snapshot only is a {@link RequestFailure}.
 */
public final class Snapshots {

  /** A snapshot that passed its checks. */
  @SuppressWarnings("ArrayRecordComponent")
  public // Too large to copy, and never compared.
  record Loaded(SnapshotFile header, byte[] state) {}

  private final Disk disk;
  private final NavigableSet<String> names = new TreeSet<>();

  private Snapshots(Disk disk) {
    this.disk = disk;
  }

  /** Opens a locked directory, which may be empty. */
  public static Snapshots open(Disk disk) throws IOException {
    disk.delete(FileHeader.STAGED);
    // A killed process may have renamed a snapshot into place without syncing.
    disk.syncDirectory();
    var snapshots = new Snapshots(disk);
    disk.list().stream().filter(SnapshotFile::isName).forEach(snapshots.names::add);
    return snapshots;
  }

  /** Replaces any snapshot with the same sequence number, atomically and durably. */
  public void save(SnapshotFile header, byte[] state) throws IOException {
    try {
      FileHeader.stage(disk, header.encode(), ByteBuffer.wrap(state));
    } catch (IOException e) {
      disk.delete(FileHeader.STAGED);
      throw new RequestFailure(e);
    }
    String name = header.name();
    disk.rename(FileHeader.STAGED, name);
    disk.syncDirectory();
    names.add(name);
  }

  /** The newest match. If that is damaged, an older one will not do: its events may be deleted. */
  public Optional<Loaded> load(String persistenceId, SnapshotSelectionCriteria criteria) {
    try {
      for (String name : inSequenceRange(persistenceId, criteria).descendingSet()) {
        SnapshotFile header = SnapshotFile.read(disk, name);
        if (inTimeRange(header, criteria)) {
          return Optional.of(new Loaded(header, header.readState(disk)));
        }
      }
      return Optional.empty();
    } catch (IOException e) {
      throw new RequestFailure(e);
    }
  }

  public void delete(String persistenceId, SnapshotSelectionCriteria criteria) throws IOException {
    boolean anyTime = criteria.minTimestamp() <= 0 && criteria.maxTimestamp() == Long.MAX_VALUE;
    int before = names.size();
    for (String name : List.copyOf(inSequenceRange(persistenceId, criteria))) {
      if (anyTime || inTimeRange(SnapshotFile.read(disk, name), criteria)) {
        disk.delete(name);
        names.remove(name);
      }
    }
    if (names.size() < before) {
      disk.syncDirectory();
    }
  }

  private NavigableSet<String> inSequenceRange(
      String persistenceId, SnapshotSelectionCriteria criteria) {
    long from = Math.max(criteria.minSequenceNr(), 0);
    long to = criteria.maxSequenceNr();
    return from > to
        ? new TreeSet<>()
        : names.subSet(
            SnapshotFile.name(persistenceId, from),
            true,
            SnapshotFile.name(persistenceId, to),
            true);
  }

  private static boolean inTimeRange(SnapshotFile header, SnapshotSelectionCriteria criteria) {
    return criteria.minTimestamp() <= header.timestamp()
        && header.timestamp() <= criteria.maxTimestamp();
  }
}
