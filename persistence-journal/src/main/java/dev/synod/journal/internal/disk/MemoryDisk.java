package dev.synod.journal.internal.disk;

import dev.synod.journal.StorageException;
import dev.synod.journal.internal.disk.Faults.Operation;
import dev.synod.journal.internal.disk.Faults.Outcome;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;

/**
 * One directory in memory, which outlives the processes that {@link #mount} it. It is
 * deterministic, and for one thread at a time.
 */
public final class MemoryDisk {
  private final String location;
  private final int sector;
  private final Map<String, MemoryFile> visible = new TreeMap<>();
  private final Map<String, MemoryFile> durable = new TreeMap<>();
  private final List<Consumer<Map<String, MemoryFile>>> unsyncedEntries = new ArrayList<>();
  private final Map<String, Integer> aside = new TreeMap<>();
  private Faults faults = Faults.NONE;
  private long capacity = Long.MAX_VALUE;
  private long bytesRead;
  private long incarnation;
  private boolean locked;
  private long lastIdentity = 1;
  private long directory = 1;
  private long fingerprint;

  /** Creates an empty directory that messages call by the given name. */
  public MemoryDisk(String location) {
    this(location, 512);
  }

  /** A disk with sectors of another size, between which even tiny writes can tear. */
  public MemoryDisk(String location, int sector) {
    this.location = location;
    this.sector = sector;
    fingerprint = newFingerprint();
  }

  /** The directory as the present process sees it. After a crash, every use of it fails. */
  public Disk mount() {
    return new Mount(incarnation);
  }

  /** Sets the faults of all later operations. */
  public void setFaults(Faults faults) {
    this.faults = faults;
  }

  /** Fails any write that would take the files past this many bytes in all. */
  public void setCapacity(long bytes) {
    capacity = bytes;
  }

  /** As {@code kill -9}: releases the lock, and leaves unsynced changes readable but unsynced. */
  public void killProcess() {
    incarnation++;
    locked = false;
  }

  /** Kills the process, and keeps, tears or loses each unsynced change, independently. */
  public void cutPower(RandomGenerator random) {
    killProcess();
    for (var change : unsyncedEntries) {
      if (random.nextBoolean()) {
        change.accept(durable);
      }
    }
    unsyncedEntries.clear();
    durable.values().forEach(file -> file.cutPower(random, sector));
    visible.clear();
    visible.putAll(durable);
  }

  /** Kills the process and loses everything. */
  public void wipe() {
    rollBack(newFingerprint());
  }

  /** As {@code chown -R}: the files stay, and get another fingerprint. */
  public void changeOwner() {
    fingerprint = newFingerprint();
  }

  private long newFingerprint() {
    return (long) location.hashCode() << 32 | ++lastIdentity;
  }

  /** See {@link Disk#fingerprint}. */
  public long fingerprint() {
    return fingerprint;
  }

  /** Like {@link #wipe}, for a volume that is to get older contents under their fingerprint. */
  public void rollBack(long earlier) {
    fingerprint = earlier;
    killProcess();
    clear();
    aside.clear();
    directory = ++lastIdentity;
  }

  /** Deletes the directory under its process, whose open files go on working. */
  public void vanish() {
    clear();
    directory = Disk.ABSENT;
    fingerprint = newFingerprint();
  }

  private void clear() {
    unsyncedEntries.clear();
    visible.clear();
    durable.clear();
  }

  /** Deletes a file for good. Whoever has it open can go on using it. */
  public void lose(String file) {
    settleEntries();
    visible.remove(file);
    durable.remove(file);
  }

  private void settleEntries() {
    unsyncedEntries.forEach(change -> change.accept(durable));
    unsyncedEntries.clear();
  }

  /** Cuts a file short for good. */
  public void truncate(String file, int size) {
    Objects.requireNonNull(visible.get(file), file).truncate(size);
  }

  /** Changes bytes of a file for good. */
  public void overwrite(String file, int position, byte[] bytes) {
    Objects.requireNonNull(visible.get(file), file).overwrite(position, bytes);
  }

  /** The length of each file that was moved aside, by a name such as "FOLDER/FILE". */
  public Map<String, Integer> movedAside() {
    return Collections.unmodifiableMap(aside);
  }

  /** Inverts one bit of a file for good, counting bits from its start. */
  public void flipBit(String file, long bit) {
    Objects.requireNonNull(visible.get(file), file).flipBit(bit);
  }

  /** The length of each file, in order of name. */
  public Map<String, Integer> sizes() {
    Map<String, Integer> sizes = new TreeMap<>();
    visible.forEach((name, file) -> sizes.put(name, file.size()));
    return sizes;
  }

  /** The length of all files together. */
  public long bytesUsed() {
    return visible.values().stream().mapToLong(MemoryFile::size).sum();
  }

  /** How much has ever been asked of the files. */
  public long bytesRead() {
    return bytesRead;
  }

  private interface Work {
    void run() throws IOException;
  }

  private final class Mount implements Disk {
    private final long owner;

    Mount(long owner) {
      this.owner = owner;
    }

    @Override
    public String location() {
      return location;
    }

    @Override
    public Closeable lock() throws IOException {
      requireAlive();
      if (locked) {
        throw new StorageException.Locked(location);
      }
      locked = true;
      if (directory == ABSENT) {
        directory = ++lastIdentity;
      }
      return () -> {
        if (owner == incarnation) {
          locked = false;
        }
      };
    }

    @Override
    public List<String> list() throws IOException {
      requireAlive();
      return List.copyOf(visible.keySet());
    }

    @Override
    public long identity(String name) throws IOException {
      requireAlive();
      MemoryFile file = visible.get(name);
      return name.equals(DIRECTORY) ? directory : file == null ? ABSENT : file.identity;
    }

    @Override
    public long fingerprint() {
      return fingerprint;
    }

    @Override
    public void moveAside(String folder, String staying) throws IOException {
      for (String name : list()) {
        if (!name.equals(staying)) {
          aside.put(folder + "/" + name, find(name).size());
          delete(name);
        }
      }
      syncDirectory();
    }

    @Override
    public File open(String name) throws IOException {
      return new Handle(name, find(name));
    }

    @Override
    public File create(String name) throws IOException {
      requireAlive();
      if (visible.containsKey(name)) {
        throw new FileAlreadyExistsException(name);
      }
      if (directory == ABSENT) {
        throw new NoSuchFileException(name);
      }
      var file = new MemoryFile(++lastIdentity);
      change(Operation.CREATE, name, entries -> entries.put(name, file));
      return new Handle(name, file);
    }

    @Override
    public void rename(String from, String to) throws IOException {
      MemoryFile file = find(from);
      change(
          Operation.RENAME,
          to,
          entries -> {
            entries.remove(from, file);
            entries.put(to, file);
          });
    }

    @Override
    public void delete(String name) throws IOException {
      requireAlive();
      if (visible.containsKey(name)) {
        change(Operation.DELETE, name, entries -> entries.remove(name));
      }
    }

    @Override
    public void syncDirectory() throws IOException {
      perform(outcomeOf(Operation.SYNC_DIRECTORY, ""), MemoryDisk.this::settleEntries);
    }

    @Override
    public ByteBuffer allocate(int bytes) {
      return ByteBuffer.allocate(bytes);
    }

    private MemoryFile find(String name) throws IOException {
      requireAlive();
      MemoryFile file = visible.get(name);
      if (file == null) {
        throw new NoSuchFileException(name);
      }
      return file;
    }

    private void change(Operation operation, String name, Consumer<Map<String, MemoryFile>> change)
        throws IOException {
      perform(
          outcomeOf(operation, name),
          () -> {
            change.accept(visible);
            unsyncedEntries.add(change);
          });
    }

    private Outcome outcomeOf(Operation operation, String name) throws IOException {
      requireAlive();
      Outcome outcome = faults.before(operation, name);
      requireAlive();
      return outcome;
    }

    private void perform(Outcome outcome, Work work) throws IOException {
      if (outcome == Outcome.SUCCEED || outcome == Outcome.FAIL_YET_LAND) {
        work.run();
      }
      if (outcome != Outcome.SUCCEED) {
        throw new IOException("Input/output error");
      }
    }

    private void requireAlive() throws IOException {
      if (owner != incarnation) {
        throw new IOException("The process has crashed");
      }
    }

    private final class Handle implements File {
      private final String name;
      private final MemoryFile file;

      Handle(String name, MemoryFile file) {
        this.name = name;
        this.file = file;
      }

      @Override
      public long size() throws IOException {
        requireAlive();
        return file.size();
      }

      @Override
      public void read(long position, ByteBuffer target) throws IOException {
        bytesRead += target.remaining();
        perform(outcomeOf(Operation.READ, name), () -> file.read(position, target));
      }

      @Override
      public void write(long position, ByteBuffer source) throws IOException {
        Outcome outcome = outcomeOf(Operation.WRITE, name);
        long growth = position + source.remaining() - file.size();
        if (growth > 0 && capacity < Long.MAX_VALUE && growth > capacity - bytesUsed()) {
          throw new IOException("No space left on device");
        }
        perform(outcome, () -> file.write(position, source));
      }

      @Override
      public void sync() throws IOException {
        Outcome outcome = outcomeOf(Operation.SYNC, name);
        if (outcome == Outcome.FAIL_AND_FORGET) {
          file.forgetUnsynced();
        }
        perform(outcome, file::sync);
      }

      @Override
      public void close() {}
    }
  }
}
