package dev.synod.journal.internal.disk;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.synod.journal.StorageException;
import java.io.Closeable;
import java.io.EOFException;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** A directory of a POSIX file system, private to its owner. */
public final class LocalDisk implements Disk {
  private static final String LOCK = "lock";
  private static final FileAttribute<?> PRIVATE_FILE = permissions("rw-------");
  private static final FileAttribute<?> PRIVATE_DIRECTORY = permissions("rwx------");

  /** The JDK copies a heap buffer through a direct one of the same size, which it then keeps. */
  private static final int MAX_TRANSFER = 1 << 20;

  /**
   * Closing any descriptor of a file drops the whole process's lock on it, so a second opener in
   * this JVM must be refused before it opens the lock file.
   */
  private static final Set<Path> claimed = ConcurrentHashMap.newKeySet();

  private final Path directory;
  private final boolean writable;

  private LocalDisk(Path directory, boolean writable) {
    this.directory = directory.toAbsolutePath();
    this.writable = writable;
  }

  /** Locking creates the directory if it is missing. */
  public static Disk writable(Path directory) {
    return new LocalDisk(directory, true);
  }

  /** Locking and opening create nothing and need no permission to write. */
  public static Disk readOnly(Path directory) {
    return new LocalDisk(directory, false);
  }

  @Override
  public String location() {
    return directory.toString();
  }

  @Override
  public Closeable lock() throws IOException {
    if (writable) {
      createDurably();
    } else if (Files.notExists(directory.resolve(LOCK))) {
      return () -> {};
    }
    Path identity = directory.toRealPath();
    if (!claimed.add(identity)) {
      throw new StorageException.Locked(location());
    }
    try {
      FileChannel channel = lockAgainstOtherProcesses();
      return () -> {
        try {
          channel.close();
        } finally {
          claimed.remove(identity);
        }
      };
    } catch (IOException | RuntimeException e) {
      claimed.remove(identity);
      throw e;
    }
  }

  private FileChannel lockAgainstOtherProcesses() throws IOException {
    FileChannel channel =
        FileChannel.open(
            directory.resolve(LOCK), writable ? Set.of(CREATE, WRITE) : Set.of(READ), PRIVATE_FILE);
    try {
      if (channel.tryLock(0, Long.MAX_VALUE, !writable) == null) {
        throw new StorageException.Locked(location());
      }
      return channel;
    } catch (IOException | RuntimeException e) {
      channel.close();
      throw e;
    }
  }

  /**
   * Syncs each ancestor that this user could have added to, since an earlier process may have died
   * between creating a directory and syncing its parent.
   */
  private void createDurably() throws IOException {
    if (!Files.isDirectory(directory)) {
      Files.createDirectories(directory, PRIVATE_DIRECTORY);
    }
    Path parent = directory.getParent();
    while (parent != null && Files.isWritable(parent) && Files.isReadable(parent)) {
      sync(parent);
      parent = parent.getParent();
    }
  }

  @Override
  public List<String> list() throws IOException {
    try (var files = Files.list(directory)) {
      return files.map(file -> String.valueOf(file.getFileName())).sorted().toList();
    }
  }

  @Override
  public long identity(String name) throws IOException {
    try {
      return (Long) Files.getAttribute(directory.resolve(name), "unix:ino");
    } catch (NoSuchFileException e) {
      return ABSENT;
    }
  }

  /**
   * Nothing writes the lock file. A restore may get its inode number back and set its other times,
   * but no program can set a change time.
   */
  @Override
  public long fingerprint() throws IOException {
    var changed = (FileTime) Files.getAttribute(directory.resolve(LOCK), "unix:ctime");
    return (31 * changed.to(TimeUnit.NANOSECONDS) + identity(LOCK)) << 1 | 1;
  }

  @Override
  public File open(String name) throws IOException {
    return new LocalFile(
        FileChannel.open(directory.resolve(name), writable ? Set.of(READ, WRITE) : Set.of(READ)));
  }

  @Override
  public File create(String name) throws IOException {
    return new LocalFile(
        FileChannel.open(directory.resolve(name), Set.of(CREATE_NEW, READ, WRITE), PRIVATE_FILE));
  }

  @Override
  public void rename(String from, String to) throws IOException {
    Files.move(directory.resolve(from), directory.resolve(to), StandardCopyOption.ATOMIC_MOVE);
  }

  @Override
  public void delete(String name) throws IOException {
    Files.deleteIfExists(directory.resolve(name));
  }

  @Override
  public void moveAside(String folder, String staying) throws IOException {
    Path aside = directory.resolveSibling(folder).resolve(directory.getFileName());
    new LocalDisk(aside, true).createDurably();
    for (String name : list()) {
      Path file = directory.resolve(name);
      if (!name.equals(LOCK) && !name.equals(staying) && !Files.isDirectory(file)) {
        Files.move(file, aside.resolve(name), StandardCopyOption.REPLACE_EXISTING);
      }
    }
    sync(aside);
    sync(directory);
  }

  @Override
  public void syncDirectory() throws IOException {
    sync(directory);
  }

  @Override
  public ByteBuffer allocate(int capacity) {
    return ByteBuffer.allocateDirect(capacity);
  }

  private static void sync(Path directory) throws IOException {
    try (var channel = FileChannel.open(directory, READ)) {
      channel.force(true);
    }
  }

  private static FileAttribute<?> permissions(String mode) {
    return PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(mode));
  }

  private record LocalFile(FileChannel channel) implements File {
    @Override
    public long size() throws IOException {
      return channel.size();
    }

    @Override
    public void read(long position, ByteBuffer target) throws IOException {
      long origin = position - target.position();
      while (target.hasRemaining()) {
        int count = channel.read(nextPart(target), origin + target.position());
        if (count < 0) {
          throw new EOFException("The file ends before offset " + (origin + target.limit()));
        }
        target.position(target.position() + count);
      }
    }

    @Override
    public void write(long position, ByteBuffer source) throws IOException {
      long origin = position - source.position();
      while (source.hasRemaining()) {
        int count = channel.write(nextPart(source), origin + source.position());
        source.position(source.position() + count);
      }
    }

    @Override
    public void sync() throws IOException {
      channel.force(false);
    }

    @Override
    public void close() throws IOException {
      channel.close();
    }

    private static ByteBuffer nextPart(ByteBuffer buffer) {
      return buffer.slice(buffer.position(), Math.min(buffer.remaining(), MAX_TRANSFER));
    }
  }
}
