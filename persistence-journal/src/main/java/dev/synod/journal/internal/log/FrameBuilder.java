package dev.synod.journal.internal.log;

import dev.synod.journal.internal.disk.Bytes;
import dev.synod.journal.internal.disk.Disk;
import dev.synod.journal.internal.disk.Encoder;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Collects the records of the next frame in a buffer that is used again and again. */
final class FrameBuilder {
  private static final int LARGEST_KEPT_BUFFER = 16 << 20;

  private final Disk disk;
  private final List<Location> records = new ArrayList<>();
  private Encoder out;

  FrameBuilder(Disk disk) {
    this.disk = disk;
    this.out = newEncoder();
  }

  private Encoder newEncoder() {
    var encoder = new Encoder(disk::allocate, Segment.PAGE);
    encoder.resize(FrameHeader.BYTES);
    return encoder;
  }

  boolean isEmpty() {
    return records.isEmpty();
  }

  int size() {
    return out.size();
  }

  /**
   * Adds one record for each writer, or none if one of them throws.
   *
   * @return where the records will lie once the frame is appended to the segment
   */
  List<Location> add(Segment segment, List<Consumer<Encoder>> writers) {
    int accepted = out.size();
    try {
      List<Location> added = new ArrayList<>(writers.size());
      for (var writer : writers) {
        int start = out.size();
        out.putInt(0);
        writer.accept(out);
        ByteBuffer record = out.from(start);
        int length = record.remaining() - Integer.BYTES;
        int checksum = Bytes.checksum(record.putInt(length));
        added.add(new Location(segment, segment.end() + start + Integer.BYTES, length, checksum));
      }
      out.reserve(segment.padded(out.size()) - out.size());
      records.addAll(added);
      accepted = out.size();
      return added;
    } finally {
      out.resize(accepted);
    }
  }

  /** Gives the whole frame, valid until the next {@link #add}, and starts another. */
  ByteBuffer finish(Segment segment, long number) {
    int length = out.size() - FrameHeader.BYTES;
    int padding = segment.padded(out.size()) - out.size();
    out.reserve(padding).put(Bytes.zeros(padding));
    ByteBuffer frame = out.from(0);
    new FrameHeader(segment.salt(), number, length, FrameHeader.contentsOf(records)).write(frame);

    records.clear();
    out.resize(FrameHeader.BYTES);
    if (out.capacity() > LARGEST_KEPT_BUFFER) {
      out = newEncoder();
    }
    return frame;
  }
}
