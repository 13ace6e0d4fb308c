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
  private Frame frame = new Frame(0, 0);

  FrameBuilder(Disk disk) {
    this.disk = disk;
    this.out = newEncoder();
  }

  private Encoder newEncoder() {
    var encoder = new Encoder(disk::allocate, Segment.PAGE);
    encoder.resize(FrameHeader.END);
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
    if (isEmpty()) {
      frame = new Frame(segment.end(), 0);
    }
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
        added.add(new Location(segment, frame, start + Integer.BYTES, length, checksum));
      }
      records.addAll(added);
      accepted = out.size();
      return added;
    } finally {
      out.resize(accepted);
    }
  }

  FrameLayout layoutIn(Segment segment) {
    return new FrameLayout(segment.block(), out.size() - FrameHeader.END);
  }

  /** Gives the whole frame, valid until the next {@link #add}, and starts another. */
  ByteBuffer finish(Segment segment, long number) {
    FrameLayout layout = layoutIn(segment);
    frame.length = layout.length();
    int contents = FrameHeader.contentsOf(records);
    var header =
        new FrameHeader(segment.salt(), number, segment.prepared(), frame.length, contents);
    ByteBuffer bytes = out.extendedTo(layout.size());
    layout.pack(bytes, header, frame.offset);

    records.clear();
    out.resize(FrameHeader.END);
    if (out.capacity() > LARGEST_KEPT_BUFFER) {
      out = newEncoder();
    }
    return bytes;
  }
}
