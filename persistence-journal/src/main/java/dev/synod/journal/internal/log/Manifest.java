package dev.synod.journal.internal.log;

import dev.synod.journal.internal.disk.Bytes;
import dev.synod.journal.internal.disk.Disk;
import dev.synod.journal.internal.disk.Encoder;
import dev.synod.journal.internal.disk.FileHeader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * The file that lists the segments of the log, oldest first. It makes a missing segment certain,
 * and lets any segment be freed without those before it.
 */
public final class Manifest {
  public static final String NAME = "manifest";

  /**
   * One use of a segment file.
   *
   * @param block frames begin at multiples of this
   * @param end where the frames end; means nothing for the last segment, which is still written
   */
  record Listing(long fileNumber, long salt, long firstFrame, int block, long end) {}

  private Manifest() {}

  static List<Listing> read(Disk disk) throws IOException {
    try (var file = disk.open(NAME)) {
      return FileHeader.read(disk, NAME, file, Manifest::decode);
    }
  }

  /** Replaces the manifest, atomically and durably. */
  static void write(Disk disk, List<Listing> listings) throws IOException {
    var out = Encoder.onHeap();
    for (Listing listing : listings) {
      out.putLong(listing.fileNumber);
      out.putLong(listing.salt);
      out.putLong(listing.firstFrame);
      out.putInt(listing.block);
      out.putLong(listing.end);
    }
    FileHeader.stage(disk, out.from(0), Bytes.zeros(0));
    disk.rename(FileHeader.STAGED, NAME);
    disk.syncDirectory();
  }

  private static List<Listing> decode(ByteBuffer in) {
    List<Listing> listings = new ArrayList<>();
    long earlierFrame = 0;
    while (in.hasRemaining()) {
      var listing =
          new Listing(in.getLong(), in.getLong(), in.getLong(), in.getInt(), in.getLong());
      if (listing.firstFrame <= earlierFrame
          || listing.block < FrameHeader.BYTES
          || listing.block > Segment.PAGE
          || Integer.bitCount(listing.block) != 1) {
        throw new IllegalArgumentException("Impossible segment");
      }
      earlierFrame = listing.firstFrame;
      listings.add(listing);
    }
    return listings;
  }
}
