package dev.synod.testkit.internal.runtime;

import dev.synod.journal.internal.disk.Disk;
import dev.synod.journal.internal.disk.MemoryDisk;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Learns where the frames of the journal's latest segment lie by watching them being written. A
 * frame is any synced write to a segment that does not begin with a blank sector.
 */
final class JournalWrites {
  private record Frame(String file, long position, int length) {}

  private final List<Frame> frames = new ArrayList<>();

  Disk watch(Disk disk) {
    return new WatchedDisk(disk);
  }

  void forget() {
    frames.clear();
  }

  boolean flipBit(MemoryDisk disk, Chance chance) {
    if (frames.isEmpty() || !disk.sizes().containsKey(frames.get(0).file())) {
      return false;
    }
    // The last frame is the hard case: it must not pass for a torn write.
    int last = frames.size() - 1;
    Frame frame = frames.remove(chance.happens(0.5) ? last : chance.nextInt(frames.size()));
    long bit = chance.nextLong(8L * frame.length());
    disk.flipBit(frame.file(), 8 * frame.position() + bit);
    return true;
  }

  boolean damageLastFrame(MemoryDisk disk, Damage how, Chance chance) {
    if (frames.isEmpty()) {
      return false;
    }
    Frame last = frames.get(frames.size() - 1);
    int end = (int) last.position() + last.length();
    if (disk.sizes().getOrDefault(last.file(), 0) < end) {
      return false;
    }
    how.strike(disk, last.file(), (int) last.position(), end, chance);
    return true;
  }

  private void synced(Frame frame) {
    if (frame.position() == 0
        || (!frames.isEmpty() && !frames.get(0).file().equals(frame.file()))) {
      frames.clear();
    }
    frames.add(frame);
  }

  private final class WatchedDisk implements Disk {
    private final Disk disk;

    WatchedDisk(Disk disk) {
      this.disk = disk;
    }

    @Override
    public File open(String name) throws IOException {
      File file = disk.open(name);
      return name.startsWith("segment") ? new WatchedSegment(name, file) : file;
    }

    @Override
    public File create(String name) throws IOException {
      return disk.create(name);
    }

    @Override
    public String location() {
      return disk.location();
    }

    @Override
    public Closeable lock() throws IOException {
      return disk.lock();
    }

    @Override
    public List<String> list() throws IOException {
      return disk.list();
    }

    @Override
    public void rename(String from, String to) throws IOException {
      disk.rename(from, to);
    }

    @Override
    public void delete(String name) throws IOException {
      disk.delete(name);
    }

    @Override
    public long identity(String name) throws IOException {
      return disk.identity(name);
    }

    @Override
    public long fingerprint() throws IOException {
      return disk.fingerprint();
    }

    @Override
    public void moveAside(String folder, String staying) throws IOException {
      forget();
      disk.moveAside(folder, staying);
    }

    @Override
    public void syncDirectory() throws IOException {
      disk.syncDirectory();
    }

    @Override
    public ByteBuffer allocate(int capacity) {
      return disk.allocate(capacity);
    }
  }

  private final class WatchedSegment implements Disk.File {
    private final String name;
    private final Disk.File file;
    private @Nullable Frame unsynced;

    WatchedSegment(String name, Disk.File file) {
      this.name = name;
      this.file = file;
    }

    @Override
    public void write(long position, ByteBuffer source) throws IOException {
      // A sector begins with the tag of its frame, which is zero if it is blank.
      if (source.getInt(source.position()) != 0) {
        unsynced = new Frame(name, position, source.remaining());
      }
      file.write(position, source);
    }

    @Override
    public void sync() throws IOException {
      Frame frame = unsynced;
      unsynced = null;
      file.sync();
      if (frame != null) {
        synced(frame);
      }
    }

    @Override
    public long size() throws IOException {
      return file.size();
    }

    @Override
    public void read(long position, ByteBuffer target) throws IOException {
      file.read(position, target);
    }

    @Override
    public void close() throws IOException {
      file.close();
    }
  }
}
