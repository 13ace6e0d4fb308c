package dev.synod.journal.internal.log;

import dev.synod.journal.StorageException;
import dev.synod.journal.internal.disk.Bytes;
import dev.synod.journal.internal.disk.Disk;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Locale;
import java.util.Queue;
import java.util.regex.Pattern;

/** One file of frames, and which of its records still matter. */
public final class Segment implements Closeable {
  static final int PAGE = 4096;

  private static final Pattern NAME = Pattern.compile("segment-([0-9]{8}|[1-9][0-9]{8,17})");
  private static final int MOST_ZEROS_AT_ONCE = 1 << 20;

  /** Past this size, writing a frame's space twice costs as much as the sync that it saves. */
  private static final int LARGEST_FRAME_WORTH_ZEROS = 64 << 10;

  private final Disk disk;
  private final Disk.File file;
  private final Manifest.Listing listing;
  private final Queue<Location> records = new ArrayDeque<>();
  private long fileSize;
  private long end;
  private long lastFrame;
  private long liveBytes;

  private Segment(Disk disk, Disk.File file, Manifest.Listing listing) {
    this.disk = disk;
    this.file = file;
    this.listing = listing;
  }

  /** Opens the file, with no frames known yet. */
  static Segment open(Disk disk, Manifest.Listing listing) throws IOException {
    var segment = new Segment(disk, disk.open(name(listing.fileNumber())), listing);
    try {
      segment.fileSize = segment.file.size();
      return segment;
    } catch (IOException e) {
      segment.close();
      throw e;
    }
  }

  public static String name(long fileNumber) {
    return String.format(Locale.ROOT, "segment-%08d", fileNumber);
  }

  static List<Long> fileNumbersAmong(List<String> names) {
    return names.stream()
        .map(NAME::matcher)
        .filter(matcher -> matcher.matches())
        .map(matcher -> Long.valueOf(matcher.group(1)))
        .toList();
  }

  public String name() {
    return name(fileNumber());
  }

  long fileNumber() {
    return listing.fileNumber();
  }

  Manifest.Listing listing() {
    return new Manifest.Listing(fileNumber(), salt(), listing.firstFrame(), block(), end);
  }

  long salt() {
    return listing.salt();
  }

  int block() {
    return listing.block();
  }

  public long fileSize() {
    return fileSize;
  }

  /** Where the next frame goes. */
  public long end() {
    return end;
  }

  /** Where the last frame begins. */
  public long lastFrame() {
    return lastFrame;
  }

  int padded(int frameBytes) {
    return (frameBytes + block() - 1) & -block();
  }

  void advance(int paddedBytes) {
    lastFrame = end;
    end += paddedBytes;
  }

  /** Writes a frame and syncs it. The file grows by itself, up to about its full size. */
  void append(ByteBuffer frame, long fullSize) throws IOException {
    int bytes = frame.remaining();
    file.write(end, frame);
    if (end + bytes > fileSize) {
      fileSize = end + bytes;
      if (bytes <= LARGEST_FRAME_WORTH_ZEROS) {
        preallocate(fullSize);
      }
    }
    file.sync();
    advance(bytes);
  }

  /** A sync within space already written has no metadata to commit, and takes half the time. */
  private void preallocate(long fullSize) throws IOException {
    long step = Math.min(Math.max(fileSize, Bytes.MAX_ZEROS), MOST_ZEROS_AT_ONCE);
    long target = Math.min(fileSize + step, fullSize);
    while (fileSize < target) {
      int bytes = (int) Math.min(target - fileSize, Bytes.MAX_ZEROS);
      file.write(fileSize, Bytes.zeros(bytes));
      fileSize += bytes;
    }
  }

  /** Makes the end of the log as durable as it looks, whatever befell the last process. */
  void settleTail() throws IOException {
    // After a failed sync, Linux keeps pages readable, yet syncs them only if written again.
    if (end > 0) {
      file.write(lastFrame, read(lastFrame, (int) (end - lastFrame)));
    }
    // A later torn write could otherwise happen to complete an unfinished frame.
    if (end < fileSize) {
      file.write(end, Bytes.zeros((int) Math.min(fileSize - end, FrameHeader.BYTES)));
    }
    file.sync();
  }

  ByteBuffer read(long offset, int length) throws IOException {
    if (offset + length > file.size()) {
      throw damaged(offset, "the file has been cut short");
    }
    return Bytes.read(file, offset, length);
  }

  ByteBuffer read(Location record) throws IOException {
    ByteBuffer bytes = read(record.offset, record.length);
    if (Bytes.checksum(bytes.duplicate()) != record.checksum) {
      throw damaged(record.offset, "a record fails its checksum");
    }
    return bytes;
  }

  StorageException.Damaged damaged(long offset, String problem) {
    return new StorageException.Damaged(disk, name(), offset, problem);
  }

  public long liveBytes() {
    return liveBytes;
  }

  void retain(Location record) {
    record.live = true;
    liveBytes += record.bytesInFrame();
    records.add(record);
  }

  void release(Location record) {
    record.live = false;
    liveBytes -= record.bytesInFrame();
  }

  /** Only while there are live bytes. */
  Location firstLiveRecord() {
    while (!records.element().live) {
      records.remove();
    }
    return records.element();
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
