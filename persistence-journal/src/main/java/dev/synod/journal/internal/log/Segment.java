package dev.synod.journal.internal.log;

import dev.synod.journal.StorageException;
import dev.synod.journal.internal.disk.Bytes;
import dev.synod.journal.internal.disk.Disk;
import dev.synod.journal.internal.disk.Encoder;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Queue;
import java.util.regex.Pattern;

/** One file of frames, and which of its records still matter. */
public final class Segment implements Closeable {
  static final int PAGE = 4096;

  private static final Pattern NAME = Pattern.compile("segment-([0-9]{8}|[1-9][0-9]{8,17})");
  private static final int SMALLEST_PREPARATION = 64 << 10;
  private static final int LARGEST_PREPARATION = 1 << 20;

  private final Disk disk;
  private final Disk.File file;
  private final Manifest.Listing listing;
  private final SegmentFormat format;
  private final Queue<Location> records = new ArrayDeque<>();
  private long identity;
  private long fileSize;
  private long prepared;
  private long preparedBeforeLastFrame;
  private long end;
  private long lastFrame;
  private long liveBytes;

  private Segment(Disk disk, Disk.File file, Manifest.Listing listing) {
    this.disk = disk;
    this.file = file;
    this.listing = listing;
    this.format = listing.segmentFormat();
    this.preparedBeforeLastFrame = listing.block();
  }

  /** Opens the file, with no frames known yet. */
  static Segment open(Disk disk, Manifest.Listing listing, long prepared) throws IOException {
    var segment = new Segment(disk, disk.open(name(listing.fileNumber())), listing);
    segment.prepared = prepared;
    try {
      segment.identity = disk.identity(segment.name());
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
    return new Manifest.Listing(
        fileNumber(), salt(), listing.firstFrame(), block(), end, listing.format());
  }

  SegmentFormat format() {
    return format;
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

  /** Every sector below this offset has a stamp that is synced. */
  long prepared() {
    return prepared;
  }

  /** What {@link #prepared} was when the last recovered frame, or else the listing, was written. */
  long preparedBeforeLastFrame() {
    return preparedBeforeLastFrame;
  }

  /** Takes in a whole frame. The space after it is prepared anew, since nothing has checked it. */
  void recover(FrameHeader header) {
    preparedBeforeLastFrame = header.prepared();
    advance(format.frameBytes(header.length()));
  }

  private void advance(int frameBytes) {
    lastFrame = end;
    end += frameBytes;
    prepared = Math.max(prepared, end);
  }

  /** Writes a frame and syncs it. */
  void append(ByteBuffer frame) throws IOException {
    int bytes = frame.remaining();
    file.write(end, frame);
    fileSize = Math.max(fileSize, end + bytes);
    file.sync();
    advance(bytes);
  }

  /**
   * Stamps blank sectors under the next frame and beyond it, in steps, up to about the full size. A
   * sync within space already written has no metadata to commit, and takes half the time. And no
   * crash leaves zeros or the end of the file there, so recovery knows either for damage.
   */
  void prepareFor(int frameBytes, long fullSize) throws IOException {
    long needed = end + frameBytes + block();
    if (needed <= prepared) {
      return;
    }
    long step = Math.min(Math.max(prepared, SMALLEST_PREPARATION), LARGEST_PREPARATION);
    long target = Math.max(needed, Math.min(prepared + step, fullSize + block()) & -block());
    var blanks = ByteBuffer.allocate((int) Math.min(target - prepared, SMALLEST_PREPARATION));
    for (long offset = prepared; offset < target; offset += blanks.capacity()) {
      int bytes = (int) Math.min(target - offset, blanks.capacity());
      for (int at = 0; at < bytes; at += FrameLayout.sector(block())) {
        blanks.putLong(at, Stamp.of(Stamp.BLANK, offset + at));
      }
      file.write(offset, blanks.slice(0, bytes));
    }
    fileSize = Math.max(fileSize, target);
    file.sync();
    prepared = target;
  }

  /** Makes the end of the log as durable as it looks, whatever befell the last process. */
  void settleTail() throws IOException {
    // After a failed sync, Linux keeps pages readable, yet syncs them only if written again.
    if (end > 0) {
      file.write(lastFrame, read(lastFrame, (int) (end - lastFrame)));
    }
    // An unfinished frame is dropped for good.
    ByteBuffer blank = format.blank(end);
    if (end + blank.remaining() <= fileSize) {
      file.write(end, blank);
    }
    file.sync();
  }

  /** The header at this offset, if there is an intact one from this use of the file. */
  Optional<FrameHeader> headerAt(long offset) throws IOException {
    if (offset + format.headerBytes() > fileSize) {
      return Optional.empty();
    }
    return format
        .header(read(offset, format.headerBytes()))
        .filter(header -> header.salt() == salt())
        .filter(header -> header.length() >= 0 && header.length() <= Encoder.MAX_BYTES);
  }

  ByteBuffer read(long offset, int length) throws IOException {
    if (offset + length > file.size()) {
      throw damaged(offset, "the file has been cut short");
    }
    return Bytes.read(file, offset, length);
  }

  ByteBuffer read(Location record) throws IOException {
    ByteBuffer bytes = format.read(this, record);
    if (Bytes.checksum(bytes.duplicate()) != record.checksum) {
      throw damaged(record.frame.offset + record.position, "a record fails its checksum");
    }
    return bytes;
  }

  /** An open file takes writes and syncs even after it has lost its name. */
  void checkInPlace() throws IOException {
    if (disk.identity(name()) != identity) {
      throw damaged(0, "the file has been deleted or replaced");
    }
    if (file.size() < fileSize) {
      throw damaged(file.size(), "the file has been cut short");
    }
  }

  StorageException.Damaged damaged(long offset, String problem) {
    return disk.damaged(name(), offset, problem);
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
