package dev.synod.journal.internal.snapshot;

import dev.synod.journal.StorageException;
import dev.synod.journal.internal.FailStop;
import dev.synod.journal.internal.RequestFailure;
import dev.synod.journal.internal.disk.Contents;
import dev.synod.journal.internal.disk.Disk;
import dev.synod.journal.internal.disk.FileHeader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import org.apache.pekko.persistence.SnapshotSelectionCriteria;

/**
 * Snapshots, one to a file. An {@link IOException} leaves the directory in doubt, and {@link
 * FailStop} then ends its use. What concerns one snapshot only is a {@link RequestFailure}.
 */
public final class Snapshots implements Contents<Snapshots> {
  private static final int CHECKED_AT_ONCE = 64;

  /** A snapshot that passed its checks. */
  @SuppressWarnings("ArrayRecordComponent")
  public // Too large to copy, and never compared.
  record Loaded(SnapshotFile header, byte[] state) {}

  private final Disk disk;
  private final NavigableSet<String> names = new TreeSet<>();

  private final long directory;
  private String lastChecked = "";

  private Snapshots(Disk disk) throws IOException {
    this.disk = disk;
    directory = disk.identity(Disk.DIRECTORY);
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
    } catch (NoSuchFileException e) {
      throw new RequestFailure(missing(Path.of(e.getFile()).getFileName().toString()));
    } catch (IOException e) {
      throw new RequestFailure(e);
    }
  }

  public void delete(String persistenceId, SnapshotSelectionCriteria criteria) throws IOException {
    boolean anyTime = criteria.minTimestamp() <= 0 && criteria.maxTimestamp() == Long.MAX_VALUE;
    int before = names.size();
    for (String name : List.copyOf(inSequenceRange(persistenceId, criteria))) {
      if (anyTime || inTimeRange(SnapshotFile.read(disk, name), criteria)) {
        // A deletion that fails may yet have landed, and must not pass for a file that vanished.
        names.remove(name);
        disk.delete(name);
      }
    }
    if (names.size() < before) {
      disk.syncDirectory();
    }
  }

  @Override
  public boolean isEmpty() {
    return names.isEmpty();
  }

  /** There may be thousands of files, so each call takes the next few. */
  @Override
  public void checkInPlace() throws IOException {
    if (disk.identity(Disk.DIRECTORY) != directory) {
      throw disk.damaged(Disk.DIRECTORY, 0, "the directory has been deleted or replaced");
    }
    List<String> next = names.tailSet(lastChecked, false).stream().limit(CHECKED_AT_ONCE).toList();
    for (String name : next) {
      if (disk.identity(name) == Disk.ABSENT) {
        throw missing(name);
      }
    }
    lastChecked = next.size() < CHECKED_AT_ONCE ? "" : next.get(CHECKED_AT_ONCE - 1);
  }

  private StorageException.Damaged missing(String name) {
    return disk.damaged(name, 0, "the file is missing");
  }

  @Override
  public Snapshots reopen() throws IOException {
    return open(disk);
  }

  @Override
  public void close() {}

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
