package dev.synod.journal.internal.log;

import dev.synod.journal.internal.disk.Bytes;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * The start of a frame. Records follow, each after its length, then zeros to the end of the block.
 *
 * @param salt ties the frame to one use of its segment, so that old contents never validate
 * @param number one more than the frame before, across segments
 * @param length of the records
 * @param contents the checksum of the records' checksums, so that one pass over the data gives both
 */
public record FrameHeader(long salt, long number, int length, int contents) {
  public static final int BYTES = 28;
  private static final int CHECKED = BYTES - Integer.BYTES;

  public static FrameHeader read(ByteBuffer bytes) {
    return new FrameHeader(bytes.getLong(0), bytes.getLong(8), bytes.getInt(16), bytes.getInt(20));
  }

  static boolean isIntact(ByteBuffer bytes) {
    return bytes.getInt(CHECKED) == Bytes.checksum(bytes.slice(0, CHECKED));
  }

  static int contentsOf(List<Location> records) {
    var checksums = ByteBuffer.allocate(Integer.BYTES * records.size());
    records.forEach(record -> checksums.putInt(record.checksum));
    return Bytes.checksum(checksums.flip());
  }

  void write(ByteBuffer frame) {
    frame.putLong(0, salt).putLong(8, number).putInt(16, length).putInt(20, contents);
    frame.putInt(CHECKED, Bytes.checksum(frame.slice(0, CHECKED)));
  }
}
