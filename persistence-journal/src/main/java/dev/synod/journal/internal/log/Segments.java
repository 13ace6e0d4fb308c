package dev.synod.journal.internal.log;

import dev.synod.journal.internal.disk.Bytes;
import dev.synod.journal.internal.disk.Disk;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.LongSupplier;
import java.util.stream.Stream;

/** Starts, frees and recycles the segments of a journal, and says which one to compact. */
public final class Segments implements Closeable {

  /**
   * How much disk a journal takes.
   *
   * @param segmentSize a segment is full once its frames reach this
   * @param spareSegments how many freed segments are kept for reuse
   */
  public record Limits(int segmentSize, int spareSegments) {
    public static final int SMALLEST_SEGMENT = 1024;

    /** A page, except in tiny segments: compaction must gain more than padding loses. */
    int block() {
      return Math.min(Segment.PAGE, Integer.highestOneBit(segmentSize / 16));
    }
  }

  /** A file that waits to be used again, and how much of it is known to be prepared. */
  private record Spare(long fileNumber, long prepared) {}

  private final Disk disk;
  private final Limits limits;
  private final LongSupplier salts;
  private final List<Segment> listed;
  private final Deque<Spare> spares = new ArrayDeque<>();
  private long highestFileNumber;

  /** Takes over the recovered segments. */
  Segments(Disk disk, Limits limits, LongSupplier salts, Recovery recovery) {
    this.disk = disk;
    this.limits = limits;
    this.salts = salts;
    this.listed = new ArrayList<>(recovery.segments());
    this.highestFileNumber = recovery.highestFileNumber();
  }

  /** Keeps as spares the files that the manifest does not list, or deletes them. */
  void adopt(Collection<Long> unlisted) throws IOException {
    for (long fileNumber : unlisted) {
      if (isStampedLikeNewSegments(Segment.name(fileNumber))) {
        spares.add(new Spare(fileNumber, 0));
      } else {
        disk.delete(Segment.name(fileNumber));
      }
    }
  }

  /** Only then does a torn frame leave sectors that can be known as old. */
  private boolean isStampedLikeNewSegments(String name) throws IOException {
    int sector = FrameLayout.sector(limits.block());
    try (var file = disk.open(name)) {
      if (file.size() < sector + Stamp.BYTES) {
        return false;
      }
      ByteBuffer start = Bytes.read(file, 0, sector + Stamp.BYTES);
      return Stamp.isIntact(start.getLong(0), 0) && Stamp.isIntact(start.getLong(sector), sector);
    }
  }

  /** The segment that takes the next frame. */
  Segment active() {
    return listed.get(listed.size() - 1);
  }

  boolean needsAnother() {
    return listed.isEmpty()
        || active().format() instanceof FormatOne
        || active().end() >= limits.segmentSize;
  }

  /**
   * Starts a segment if the last is full, and frees those with nothing live. Every frame must be
   * synced, since the last may hold the deletions and copies that made a segment dead.
   */
  void rearrange(long nextFrame) throws IOException {
    boolean started = needsAnother();
    if (started) {
      Spare spare = spares.isEmpty() ? new Spare(createFile(), 0) : spares.pop();
      var listing =
          new Manifest.Listing(
              spare.fileNumber, salts.getAsLong(), nextFrame, limits.block(), 0, FormatTwo.NUMBER);
      listed.add(Segment.open(disk, listing, spare.prepared));
      // Recovery relies on the first block of every listed segment.
      active().prepareFor(0, limits.segmentSize);
    }
    List<Segment> dead = full().filter(segment -> segment.liveBytes() == 0).toList();
    if (started || !dead.isEmpty()) {
      listed.subList(0, listed.size() - 1).removeIf(segment -> segment.liveBytes() == 0);
      for (Segment segment : dead) {
        segment.close();
      }
      writeManifest();
    }
    for (Segment segment : dead) {
      if (segment.fileSize() > 2L * limits.segmentSize
          || !segment.format().equals(new FormatTwo(limits.block()))) {
        disk.delete(segment.name());
      } else {
        spares.push(new Spare(segment.fileNumber(), segment.prepared()));
      }
    }
    while (spares.size() > limits.spareSegments) {
      disk.delete(Segment.name(spares.removeLast().fileNumber));
    }
  }

  void checkInPlace() throws IOException {
    if (disk.identity(Manifest.NAME) == Disk.ABSENT) {
      throw disk.damaged(Manifest.NAME, 0, "the file is missing");
    }
    for (Segment segment : listed) {
      segment.checkInPlace();
    }
  }

  void writeManifest() throws IOException {
    Manifest.write(disk, listed.stream().map(Segment::listing).toList());
  }

  private long createFile() throws IOException {
    long fileNumber = ++highestFileNumber;
    disk.create(Segment.name(fileNumber)).close();
    // The manifest must never name a file that a crash could take away.
    disk.syncDirectory();
    return fileNumber;
  }

  /**
   * The emptiest full segment, once waste exceeds the live bytes by two segments. More than half of
   * it is then waste, so each byte copied frees at least one other. The allowance gives segments
   * time to die without any copying.
   */
  Optional<Segment> worthCompacting() {
    long excess = full().mapToLong(segment -> segment.end() - 2 * segment.liveBytes()).sum();
    return excess <= 2L * limits.segmentSize
        ? Optional.empty()
        : full().min(Comparator.comparingDouble(s -> (double) s.liveBytes() / s.end()));
  }

  private Stream<Segment> full() {
    return listed.stream().limit(listed.size() - 1L);
  }

  @Override
  public void close() throws IOException {
    for (Segment segment : listed) {
      segment.close();
    }
  }
}
