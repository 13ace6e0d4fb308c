package dev.synod.journal;

import dev.synod.journal.internal.disk.Disk;
import dev.synod.journal.internal.disk.FileHeader;
import java.io.IOException;

/** A directory cannot be used, and trying again will not help. The message gives the remedy. */
public abstract sealed class StorageException extends IOException {
  private static final long serialVersionUID = 1;

  private StorageException(String message) {
    super(message);
  }

  /** A live process holds the directory. */
  public static final class Locked extends StorageException {
    private static final long serialVersionUID = 1;

    /** Creates the refusal of the named directory. */
    public Locked(String directory) {
      super(
          directory
              + " is in use by a running process. Stop that process, or give each node a"
              + " directory of its own.");
    }
  }

  /** A later version wrote the directory. */
  public static final class NewerFormat extends StorageException {
    private static final long serialVersionUID = 1;

    public NewerFormat(Disk disk, String file, int format) {
      super(
          "%s/%s has format %s, but this version reads only format %s. Run the newer version that wrote it."
              .formatted(disk.location(), file, format, FileHeader.FORMAT));
    }
  }

  /** Something that was durable has changed or gone. */
  public static final class Damaged extends StorageException {
    private static final long serialVersionUID = 1;

    private final String file;
    private final long offset;

    public Damaged(Disk disk, String file, long offset, String problem) {
      super(
          "%s/%s is damaged at offset %s: %s. Do not repair it by hand: replace this node's storage."
              .formatted(disk.location(), file, offset, problem));
      this.file = file;
      this.offset = offset;
    }

    /** The name of the file within its directory. */
    public String file() {
      return file;
    }

    /** Where the part that failed its check begins. */
    public long offset() {
      return offset;
    }
  }
}
