package dev.synod.journal.internal.log;

import dev.synod.journal.internal.disk.Bytes;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;

/**
 * What follows the stamp of a frame's first sector.
 *
 * @param salt ties the frame to one use of its segment, so that old contents never validate
 * @param number one more than the frame before, across segments
 * @param prepared every sector below this offset was stamped and synced before the frame was begun
 * @param length of the records
 * @param contents the checksum of the records' checksums, so that one pass over the data gives both
 */
record FrameHeader(long salt, long number, long prepared, int length, int contents) {
  private static final int FIELDS = 32;

  /** Where the records begin, counted from the start of the frame. */
  static final int END = Stamp.BYTES + FIELDS + Integer.BYTES;

  /** Empty unless the checksum is right. */
  static Optional<FrameHeader> read(ByteBuffer frame) {
    ByteBuffer in = frame.slice(Stamp.BYTES, END - Stamp.BYTES);
    var header =
        new FrameHeader(in.getLong(), in.getLong(), in.getLong(), in.getInt(), in.getInt());
    return in.getInt() == header.checksum() ? Optional.of(header) : Optional.empty();
  }

  static int contentsOf(List<Location> records) {
    var checksums = ByteBuffer.allocate(Integer.BYTES * records.size());
    records.forEach(record -> checksums.putInt(record.checksum));
    return Bytes.checksum(checksums.flip());
  }

  /** The tag of a frame's first sector. It is known without the header, which may be damaged. */
  static int firstTag(long salt, long number) {
    return Bytes.checksum(ByteBuffer.allocate(2 * Long.BYTES).putLong(salt).putLong(number).flip());
  }

  /**
   * Also the tag of the frame's other sectors. A frame that takes the place of a torn one has the
   * same salt and number, and this keeps their sectors apart.
   */
  int checksum() {
    return Bytes.checksum(fields());
  }

  void write(ByteBuffer frame) {
    frame.slice(Stamp.BYTES, END - Stamp.BYTES).put(fields()).putInt(checksum());
  }

  private ByteBuffer fields() {
    var out = ByteBuffer.allocate(FIELDS).putLong(salt).putLong(number).putLong(prepared);
    return out.putInt(length).putInt(contents).flip();
  }
}
