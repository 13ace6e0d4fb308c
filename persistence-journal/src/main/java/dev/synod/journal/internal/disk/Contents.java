package dev.synod.journal.internal.disk;

import java.io.Closeable;
import java.io.IOException;

/** What a plugin has open in its directory. */
public interface Contents<S extends Contents<S>> extends Closeable {
  boolean isEmpty();

  /**
   * Looks for files that have gone since opening. It reads none of them, and so is cheap.
   *
   * @throws dev.synod.journal.StorageException.Damaged if one has
   */
  void checkInPlace() throws IOException;

  /**
   * Reads the directory anew after a failure, as a restart would. This one is still to be closed.
   */
  S reopen() throws IOException;
}
