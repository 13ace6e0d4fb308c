package dev.synod.journal.internal.log;

import dev.synod.journal.internal.disk.Bytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Optional;

/** Segments in which every sector has a {@link Stamp}, laid out as {@link FrameLayout} says. */
record FormatTwo(int block) implements SegmentFormat {
  static final int NUMBER = 2;

  /** What a sector is, to the frame that should have written it. */
  private enum Sector {
    WRITTEN,
    OLD,
    GARBLED
  }

  @Override
  public int headerBytes() {
    return FrameHeader.END;
  }

  @Override
  public Optional<FrameHeader> header(ByteBuffer frame) {
    return FrameHeader.read(frame);
  }

  @Override
  public int frameBytes(int length) {
    return new FrameLayout(block, length).size();
  }

  @Override
  public boolean unpack(ByteBuffer frame, FrameHeader header, long offset) {
    return new FrameLayout(block, header.length()).unpack(frame, header, offset);
  }

  @Override
  public ByteBuffer read(Segment segment, Location record) throws IOException {
    return new FrameLayout(block, record.frame.length).read(segment, record);
  }

  /**
   * A frame is acknowledged only once all its sectors are synced, so a single old sector proves
   * that it never was. Without that proof an invalid frame is damage, and must not be dropped.
   */
  @Override
  public TailState examine(Segment segment, long number) throws IOException {
    long start = segment.end();
    int firstTag = FrameHeader.firstTag(segment.salt(), number);
    if (sectorAt(segment, start, firstTag, segment.preparedBeforeLastFrame()) == Sector.OLD) {
      return TailState.CLEAN;
    }
    Optional<FrameHeader> found = segment.headerAt(start).filter(h -> h.number() == number);
    if (found.isPresent()) {
      FrameHeader header = found.get();
      long end = start + frameBytes(header.length());
      for (long offset = start + sector(); offset < end; offset += sector()) {
        if (sectorAt(segment, offset, header.checksum(), header.prepared()) == Sector.OLD) {
          return TailState.TORN;
        }
      }
    }
    return TailState.DAMAGED;
  }

  /** Zeros and the end of the file are old only where no stamp had been synced before. */
  private Sector sectorAt(Segment segment, long offset, int tag, long prepared) throws IOException {
    Sector empty = offset >= prepared ? Sector.OLD : Sector.GARBLED;
    if (offset + sector() > segment.fileSize()) {
      return empty;
    }
    ByteBuffer bytes = segment.read(offset, sector());
    long stamp = bytes.getLong(0);
    if (Stamp.isIntact(stamp, offset)) {
      return stamp == Stamp.of(tag, offset) ? Sector.WRITTEN : Sector.OLD;
    }
    return Bytes.areZeros(bytes, 0, sector()) ? empty : Sector.GARBLED;
  }

  @Override
  public ByteBuffer blank(long offset) {
    return ByteBuffer.allocate(sector()).putLong(0, Stamp.of(Stamp.BLANK, offset));
  }

  private int sector() {
    return FrameLayout.sector(block);
  }
}
