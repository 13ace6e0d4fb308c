package dev.synod.journal.internal.log;

import dev.synod.journal.StorageException;
import dev.synod.journal.internal.disk.Bytes;
import dev.synod.journal.internal.disk.Disk;
import dev.synod.journal.internal.log.SegmentFormat.TailState;
import java.io.Closeable;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.SortedSet;
import java.util.TreeSet;

/** Reads and checks a whole journal, without writing to it. Closing it closes the segments. */
public final class Recovery implements Closeable {
  private final Disk disk;
  private final List<Segment> segments = new ArrayList<>();
  private final Index index = new Index();
  private final SortedSet<Long> unlisted = new TreeSet<>();
  private OptionalInt format = OptionalInt.empty();
  private long highestFileNumber;
  private long nextFrame = 1;
  private boolean torn;

  public Recovery(Disk disk) {
    this.disk = disk;
  }

  /** Oldest first. */
  public List<Segment> segments() {
    return Collections.unmodifiableList(segments);
  }

  public Index index() {
    return index;
  }

  /** Of the manifest, if there is one. */
  public OptionalInt format() {
    return format;
  }

  /** Whether an unfinished frame begins at the end of the last segment. */
  public boolean isTorn() {
    return torn;
  }

  /** The segment files that the manifest does not list. */
  SortedSet<Long> unlisted() {
    return unlisted;
  }

  long highestFileNumber() {
    return highestFileNumber;
  }

  long nextFrame() {
    return nextFrame;
  }

  /** If this throws, the other methods give what came before the damage. */
  public void run() throws IOException {
    List<String> names = disk.list();
    unlisted.addAll(Segment.fileNumbersAmong(names));
    highestFileNumber = unlisted.isEmpty() ? 0 : unlisted.last();
    if (names.contains(Manifest.NAME)) {
      readSegments(Manifest.read(disk));
    } else if (!unlisted.isEmpty()) {
      throw disk.damaged(Manifest.NAME, 0, "the file is missing");
    }
    for (long fileNumber : unlisted) {
      requireNoNewerFrame(Segment.name(fileNumber));
    }
  }

  private void readSegments(Manifest manifest) throws IOException {
    format = OptionalInt.of(manifest.format());
    for (Manifest.Listing listing : manifest.listings()) {
      if (!unlisted.remove(listing.fileNumber())) {
        throw disk.damaged(Segment.name(listing.fileNumber()), 0, "the file is missing");
      }
      Segment segment = Segment.open(disk, listing, 0);
      segments.add(segment);
      nextFrame = listing.firstFrame();
      while (readFrame(segment)) {
        nextFrame++;
      }
      boolean stillWritten =
          segments.size() == manifest.listings().size() && listing.format() == manifest.format();
      // The manifest records only what is synced, in the last segment too.
      if (stillWritten ? segment.end() < listing.end() : segment.end() != listing.end()) {
        throw badFrame(segment);
      }
      if (stillWritten) {
        examineTail(segment);
      }
    }
  }

  /** Indexes the frame at the segment's end, if there is a whole one. */
  private boolean readFrame(Segment segment) throws IOException {
    Optional<FrameHeader> found = segment.headerAt(segment.end());
    if (found.isEmpty() || found.get().number() != nextFrame) {
      return false;
    }
    FrameHeader header = found.get();
    var frame = new Frame(segment.end(), header.length());
    int size = segment.format().frameBytes(frame.length);
    if (frame.offset + size > segment.fileSize()) {
      return false;
    }
    ByteBuffer bytes = segment.read(frame.offset, size);
    if (!segment.format().unpack(bytes, header, frame.offset)) {
      return false;
    }

    List<RecordHeader> entries = new ArrayList<>();
    List<Location> locations = new ArrayList<>();
    bytes.position(segment.format().headerBytes()).limit(bytes.position() + frame.length);
    try {
      while (bytes.hasRemaining()) {
        int position = bytes.position() + Integer.BYTES;
        ByteBuffer record = Bytes.field(bytes);
        int checksum = Bytes.checksum(record.duplicate());
        locations.add(new Location(segment, frame, position, record.remaining(), checksum));
        entries.add(RecordHeader.read(record));
      }
    } catch (BufferUnderflowException | IllegalArgumentException malformed) {
      return false;
    }
    if (FrameHeader.contentsOf(locations) != header.contents()) {
      return false;
    }
    for (int i = 0; i < entries.size(); i++) {
      index.add(entries.get(i), locations.get(i));
    }
    segment.recover(header);
    return true;
  }

  private void examineTail(Segment segment) throws IOException {
    // A frame is begun only once the one before is synced, so any later header proves damage.
    for (long offset = segment.end(); offset < segment.fileSize(); offset += segment.block()) {
      if (segment.headerAt(offset).filter(later -> later.number() > nextFrame).isPresent()) {
        throw badFrame(segment);
      }
    }
    TailState tail = segment.format().examine(segment, nextFrame);
    if (tail == TailState.DAMAGED) {
      throw segment.damaged(
          segment.end(), "frame " + nextFrame + " is invalid, in a way that no crash explains");
    }
    torn = tail == TailState.TORN;
  }

  /** Catches a manifest older than its segments, as in a copy of a running node's directory. */
  private void requireNoNewerFrame(String name) throws IOException {
    try (var file = disk.open(name)) {
      if (file.size() >= FrameHeader.END) {
        ByteBuffer bytes = Bytes.read(file, 0, FrameHeader.END);
        Optional<FrameHeader> first = FrameHeader.read(bytes).or(() -> FormatOne.readHeader(bytes));
        if (first.isPresent() && first.get().number() >= nextFrame) {
          throw disk.damaged(name, 0, "it is newer than the manifest");
        }
      }
    }
  }

  private StorageException badFrame(Segment segment) {
    return segment.damaged(
        segment.end(), "frame " + nextFrame + " is invalid, although it had been synced");
  }

  @Override
  public void close() throws IOException {
    for (Segment segment : segments) {
      segment.close();
    }
  }
}
