package dev.synod.journal.internal.log;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Optional;

/** How a segment's frames are read. Only {@link FormatTwo} is still written. */
sealed interface SegmentFormat permits FormatOne, FormatTwo {

  /** What lies where the next frame should be, if that is not whole. */
  enum TailState {
    CLEAN,
    TORN,
    DAMAGED
  }

  /** Where the records begin in a frame. */
  int headerBytes();

  /** The header at the start of these bytes, if its checksum is right. */
  Optional<FrameHeader> header(ByteBuffer frame);

  /** The whole size of a frame whose records have this length. */
  int frameBytes(int length);

  /** Leaves the records in one piece after the header. False if anything around them is wrong. */
  boolean unpack(ByteBuffer frame, FrameHeader header, long offset);

  /** A record's bytes, not yet checked. */
  ByteBuffer read(Segment segment, Location record) throws IOException;

  /** Judges the end of the last segment, where the frame of this number is missing or invalid. */
  TailState examine(Segment segment, long number) throws IOException;

  /** What to write at this offset so that no frame begins there. */
  ByteBuffer blank(long offset);
}
