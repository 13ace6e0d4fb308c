package dev.synod.journal.internal.log;

import dev.synod.journal.StorageException;
import dev.synod.journal.internal.disk.Bytes;
import dev.synod.journal.internal.disk.Disk;
import dev.synod.journal.internal.disk.Encoder;
import java.io.Closeable;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;

/** Reads and checks a whole journal, without writing to it. Closing it closes the segments. */
public final class Recovery implements Closeable {
  public final List<Segment> segments = new ArrayList<>();
  public final Index index = new Index();

  /** Segment files that the manifest does not list. */
  final SortedSet<Long> spares = new TreeSet<>();

  long nextFrame = 1;
  boolean hasManifest;

  /** Whether an unfinished frame begins at the end of the last segment. */
  public boolean torn;

  private final Disk disk;

  public Recovery(Disk disk) {
    this.disk = disk;
  }

  /** If this throws, the fields hold what came before the damage. */
  public void run() throws IOException {
    List<String> names = disk.list();
    spares.addAll(Segment.fileNumbersAmong(names));
    hasManifest = names.contains(Manifest.NAME);
    if (!hasManifest && !spares.isEmpty()) {
      throw new StorageException.Damaged(disk, Manifest.NAME, 0, "the file is missing");
    }
    List<Manifest.Listing> listings = hasManifest ? Manifest.read(disk) : List.of();
    for (Manifest.Listing listing : listings) {
      if (!spares.remove(listing.fileNumber())) {
        String name = Segment.name(listing.fileNumber());
        throw new StorageException.Damaged(disk, name, 0, "the file is missing");
      }
      Segment segment = Segment.open(disk, listing);
      segments.add(segment);
      nextFrame = listing.firstFrame();
      while (readFrame(segment)) {
        nextFrame++;
      }
      if (segments.size() == listings.size()) {
        examineTail(segment);
      } else if (segment.end() != listing.end()) {
        throw badFrame(segment);
      }
    }
    for (long spare : spares) {
      requireNoNewerFrame(Segment.name(spare));
    }
  }

  /** Indexes the frame at the segment's end, if there is a whole one. */
  private boolean readFrame(Segment segment) throws IOException {
    Optional<FrameHeader> found = intactHeader(segment, segment.end());
    if (found.isEmpty() || found.get().number() != nextFrame) {
      return false;
    }
    FrameHeader header = found.get();
    if (header.length() < 0 || header.length() > Encoder.MAX_BYTES) {
      return false;
    }
    int padded = segment.padded(FrameHeader.BYTES + header.length());
    if (segment.end() + padded > segment.fileSize()) {
      return false;
    }
    long start = segment.end() + FrameHeader.BYTES;
    ByteBuffer rest = segment.read(start, padded - FrameHeader.BYTES);
    int padding = rest.remaining() - header.length();
    if (!rest.slice(header.length(), padding).equals(Bytes.zeros(padding))) {
      return false;
    }

    List<RecordHeader> entries = new ArrayList<>();
    List<Location> locations = new ArrayList<>();
    rest.limit(header.length());
    try {
      while (rest.hasRemaining()) {
        long offset = start + rest.position() + Integer.BYTES;
        ByteBuffer record = Bytes.field(rest);
        int checksum = Bytes.checksum(record.duplicate());
        locations.add(new Location(segment, offset, record.remaining(), checksum));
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
    segment.advance(padded);
    return true;
  }

  /** A frame is begun only once the one before is synced, so any later header proves damage. */
  private void examineTail(Segment segment) throws IOException {
    for (long offset = segment.end(); offset < segment.fileSize(); offset += segment.block()) {
      if (intactHeader(segment, offset).filter(later -> later.number() > nextFrame).isPresent()) {
        throw badFrame(segment);
      }
    }
    if (segment.end() + FrameHeader.BYTES <= segment.fileSize()) {
      var remains = FrameHeader.read(segment.read(segment.end(), FrameHeader.BYTES));
      torn = remains.salt() == segment.salt() || remains.number() == nextFrame;
    }
  }

  /** Catches a manifest older than its segments, as in a copy of a running node's directory. */
  private void requireNoNewerFrame(String spare) throws IOException {
    try (var file = disk.open(spare)) {
      if (file.size() >= FrameHeader.BYTES) {
        ByteBuffer bytes = Bytes.read(file, 0, FrameHeader.BYTES);
        if (FrameHeader.isIntact(bytes) && FrameHeader.read(bytes).number() >= nextFrame) {
          throw new StorageException.Damaged(disk, spare, 0, "it is newer than the manifest");
        }
      }
    }
  }

  private static Optional<FrameHeader> intactHeader(Segment segment, long offset)
      throws IOException {
    if (offset + FrameHeader.BYTES > segment.fileSize()) {
      return Optional.empty();
    }
    ByteBuffer bytes = segment.read(offset, FrameHeader.BYTES);
    return Optional.of(FrameHeader.read(bytes))
        .filter(header -> header.salt() == segment.salt() && FrameHeader.isIntact(bytes));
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
