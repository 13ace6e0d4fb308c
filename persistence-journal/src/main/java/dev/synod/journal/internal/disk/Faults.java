package dev.synod.journal.internal.disk;

/** Chooses what becomes of each operation on a {@link MemoryDisk}. */
@FunctionalInterface
public interface Faults {
  /** A healthy disk. */
  Faults NONE = (operation, file) -> Outcome.SUCCEED;

  /**
   * Called before each operation. It may also crash the disk, and the operation then fails.
   *
   * @param file the file's name, which is the new one for a rename and empty for the directory
   */
  Outcome before(Operation operation, String file);

  /** What a process asks of a disk. */
  enum Operation {
    READ,
    WRITE,
    SYNC,
    CREATE,
    RENAME,
    DELETE,
    SYNC_DIRECTORY
  }

  /** What the disk does about it. */
  enum Outcome {
    SUCCEED,
    /** Reports an error and does nothing. */
    FAIL,
    /** Does the work, and still reports an error. */
    FAIL_YET_LAND,
    /**
     * Like {@link #FAIL}, but after a sync the file's unsynced writes stay readable and never
     * become durable, as on Linux.
     */
    FAIL_AND_FORGET
  }
}
