package dev.synod.journal.internal.log;

import dev.synod.journal.internal.disk.Bytes;
import dev.synod.journal.internal.disk.Disk;
import dev.synod.journal.internal.disk.Encoder;
import dev.synod.journal.internal.disk.FileHeader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntSupplier;

/**
 * The file that lists the segments of the log, oldest first. It makes a missing segment certain,
 * and lets any segment be freed without those before it.
 *
 * @param format of the file itself, and of any segment that is still written
 */
public record Manifest(int format, List<Listing> listings) {
  public static final String NAME = "manifest";

  /**
   * One use of a segment file.
   *
   * @param block frames begin at multiples of this
   * @param end where the frames end; the last segment may have gained more since
   */
  record Listing(long fileNumber, long salt, long firstFrame, int block, long end, int format) {
    SegmentFormat segmentFormat() {
      return format == FormatOne.NUMBER ? new FormatOne(block) : new FormatTwo(block);
    }
  }

  static Manifest read(Disk disk) throws IOException {
    try (var file = disk.open(NAME)) {
      return FileHeader.read(disk, NAME, file, Manifest::decode);
    }
  }

  /** Replaces the manifest, atomically and durably. */
  static void write(Disk disk, List<Listing> listings) throws IOException {
    var out = Encoder.onHeap();
    out.putInt(listings.size());
    for (Listing listing : listings) {
      // Each has a length of its own, so that it can gain fields.
      var fields = Encoder.onHeap();
      fields.putLong(listing.fileNumber);
      fields.putLong(listing.salt);
      fields.putLong(listing.firstFrame);
      fields.putInt(listing.block);
      fields.putLong(listing.end);
      fields.putInt(listing.format);
      out.putField(fields.from(0));
    }
    FileHeader.stage(disk, out.from(0), Bytes.zeros(0));
    disk.rename(FileHeader.STAGED, NAME);
    disk.syncDirectory();
  }

  private static Manifest decode(int format, ByteBuffer in) {
    List<Listing> listings = new ArrayList<>();
    if (format == FormatOne.NUMBER) {
      while (in.hasRemaining()) {
        listings.add(listing(in, () -> FormatOne.NUMBER));
      }
    } else {
      for (int left = in.getInt(); left != 0; left--) {
        ByteBuffer fields = Bytes.field(in);
        listings.add(listing(fields, fields::getInt));
      }
    }
    long earlierFrame = 0;
    for (Listing listing : listings) {
      if (listing.firstFrame <= earlierFrame
          || (listing.format != FormatOne.NUMBER && listing.format != FormatTwo.NUMBER)
          || listing.block < listing.segmentFormat().headerBytes()
          || listing.block > Segment.PAGE
          || Integer.bitCount(listing.block) != 1) {
        throw new IllegalArgumentException("Impossible segment");
      }
      earlierFrame = listing.firstFrame;
    }
    return new Manifest(format, List.copyOf(listings));
  }

  private static Listing listing(ByteBuffer in, IntSupplier format) {
    return new Listing(
        in.getLong(), in.getLong(), in.getLong(), in.getInt(), in.getLong(), format.getAsInt());
  }
}
