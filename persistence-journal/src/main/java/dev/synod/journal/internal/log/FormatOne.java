package dev.synod.journal.internal.log;

import dev.synod.journal.internal.disk.Bytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * Segments without stamps. They are read in place until nothing in them is live, and then deleted:
 * under a torn frame, their sectors would look like damage.
 */
record FormatOne(int block) implements SegmentFormat {
  static final int NUMBER = 1;

  private static final int HEADER = 28;
  private static final int CHECKED = HEADER - Integer.BYTES;

  @Override
  public int headerBytes() {
    return HEADER;
  }

  @Override
  public Optional<FrameHeader> header(ByteBuffer frame) {
    return readHeader(frame);
  }

  static Optional<FrameHeader> readHeader(ByteBuffer frame) {
    return frame.getInt(CHECKED) == Bytes.checksum(frame.slice(0, CHECKED))
        ? Optional.of(fields(frame))
        : Optional.empty();
  }

  private static FrameHeader fields(ByteBuffer in) {
    return new FrameHeader(in.getLong(0), in.getLong(8), 0, in.getInt(16), in.getInt(20));
  }

  @Override
  public int frameBytes(int length) {
    return FrameLayout.alignUp(HEADER + length, block);
  }

  @Override
  public boolean unpack(ByteBuffer frame, FrameHeader header, long offset) {
    return Bytes.areZeros(frame, HEADER + header.length(), frame.limit());
  }

  @Override
  public ByteBuffer read(Segment segment, Location record) throws IOException {
    return segment.read(record.frame.offset + record.position, record.length);
  }

  /** Nothing in this format tells a damaged last frame from a torn one. */
  @Override
  public TailState examine(Segment segment, long number) throws IOException {
    if (segment.end() + HEADER > segment.fileSize()) {
      return TailState.CLEAN;
    }
    FrameHeader remains = fields(segment.read(segment.end(), HEADER));
    return remains.salt() == segment.salt() || remains.number() == number
        ? TailState.TORN
        : TailState.CLEAN;
  }

  @Override
  public ByteBuffer blank(long offset) {
    return Bytes.zeros(HEADER);
  }
}
