package dev.synod.journal.internal.disk;

import dev.synod.journal.StorageException;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * One flat directory: all that a plugin sees of the file system. One thread uses it at a time.
 *
 * <p>A crash may undo any change that has not been synced, in any order. A write may be undone in
 * some of its sectors of 512 bytes; a create, rename or delete only as a whole.
 */
public interface Disk {
  /** Names the directory itself to {@link #identity}. */
  String DIRECTORY = ".";

  long ABSENT = 0;

  /** The directory's name, for messages. */
  String location();

  /**
   * Claims the directory until the result is closed or the process dies. Comes before any other
   * use.
   *
   * @throws StorageException if the directory is already claimed
   */
  Closeable lock() throws IOException;

  /** The names of the files, sorted. */
  List<String> list() throws IOException;

  /** Tells the file of this name from any other that exists or is open, or is {@link #ABSENT}. */
  long identity(String name) throws IOException;

  /** Stays the same over restarts, and differs for a copy or a restore. Never 0. */
  long fingerprint() throws IOException;

  /** Opens a file that exists. */
  File open(String name) throws IOException;

  /** Creates and opens an empty file under a name that is free. */
  File create(String name) throws IOException;

  /** Renames a file, replacing any other of that name. */
  void rename(String from, String to) throws IOException;

  /** Deletes a file if it exists. */
  void delete(String name) throws IOException;

  /**
   * Moves all files but one, durably, to a directory of this one's name within {@code folder},
   * which lies beside this one.
   */
  void moveAside(String folder, String staying) throws IOException;

  /** Makes every create, rename and delete so far durable. */
  void syncDirectory() throws IOException;

  /** A zeroed buffer of the kind that this disk writes fastest. */
  ByteBuffer allocate(int capacity);

  /** The report of a failed check in one of the files. */
  default StorageException.Damaged damaged(String name, long offset, String problem) {
    return new StorageException.Damaged(location(), name, offset, problem);
  }

  /** An open file. */
  interface File extends Closeable {

    /** The length in bytes. */
    long size() throws IOException;

    /** Fills what remains of the buffer, or throws {@link java.io.EOFException}. */
    void read(long position, ByteBuffer target) throws IOException;

    /** Writes what remains of the buffer, lengthening the file if need be. */
    void write(long position, ByteBuffer source) throws IOException;

    /** Makes the contents and the length durable. */
    void sync() throws IOException;
  }
}
