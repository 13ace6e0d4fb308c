package dev.synod.journal;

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

    /** Creates the refusal of a file, by a version that reads formats up to {@code known}. */
    public NewerFormat(String directory, String file, int format, int known) {
      super(
          "%s/%s has format %s, but this version reads only up to format %s. Run the newer version that wrote it."
              .formatted(directory, file, format, known));
    }
  }

  /** Something that was durable has changed or gone. */
  public static final class Damaged extends StorageException {
    private static final long serialVersionUID = 1;

    private final String file;
    private final long offset;

    /** Creates the report of a problem at an offset of a file. */
    public Damaged(String directory, String file, long offset, String problem) {
      super(
          "%s/%s is damaged at offset %s: %s. Do not repair it by hand."
              .formatted(directory, file, offset, problem));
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
