package dev.synod.journal.internal;

import dev.synod.journal.StorageException;
import dev.synod.journal.internal.disk.Bytes;
import dev.synod.journal.internal.disk.Disk;
import dev.synod.journal.internal.disk.Encoder;
import dev.synod.journal.internal.disk.FileHeader;
import java.io.IOException;
import java.util.Optional;

/**
 * The record, in the journal's directory, that earlier files were set aside. It is written before
 * the first file moves and renamed after the last, so no crash leaves a part of them in use.
 *
 * @param folder where they went
 */
public record SetAside(String folder) {
  static final String BEGUN = "setting-aside";
  private static final String DONE = "set-aside";

  /** Empty if these are the directory's first files. */
  public static Optional<SetAside> of(Disk disk) throws IOException {
    if (disk.identity(BEGUN) != Disk.ABSENT) {
      throw disk.damaged(BEGUN, 0, "the files were damaged, and are being set aside");
    }
    return read(disk, DONE);
  }

  /** Carries on in the same folder, if an earlier attempt was interrupted. */
  SetAside begin(Disk disk) throws IOException {
    SetAside record;
    try {
      record = read(disk, BEGUN).orElse(this);
    } catch (StorageException.Damaged likeTheRest) {
      record = this;
    }
    var out = Encoder.onHeap();
    out.putText(record.folder);
    FileHeader.stage(disk, out.from(0), Bytes.zeros(0));
    disk.rename(FileHeader.STAGED, BEGUN);
    disk.syncDirectory();
    return record;
  }

  static void finish(Disk disk) throws IOException {
    disk.rename(BEGUN, DONE);
    disk.syncDirectory();
  }

  /**
   * Peers can give back only Synod's own histories. Any other would come back empty, with nothing
   * to say so.
   */
  public void requireReplicated(String persistenceId) {
    if (!persistenceId.startsWith("synod")) {
      throw new RequestFailure(
          new IllegalStateException(
              ("This journal was damaged, and any events of [%s] were set aside in %s. Give your own"
                      + " actors a journal in another directory. To start them afresh here, delete"
                      + " the file journal/%s and restart.")
                  .formatted(persistenceId, folder, DONE)));
    }
  }

  private static Optional<SetAside> read(Disk disk, String name) throws IOException {
    if (disk.identity(name) == Disk.ABSENT) {
      return Optional.empty();
    }
    try (var file = disk.open(name)) {
      return Optional.of(
          FileHeader.read(disk, name, file, (format, in) -> new SetAside(Bytes.text(in))));
    }
  }
}
