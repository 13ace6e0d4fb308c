package dev.synod.journal.internal.log;

import dev.synod.journal.Fixtures;
import dev.synod.journal.StorageException;
import dev.synod.journal.internal.disk.Bytes;
import dev.synod.journal.internal.disk.FileHeader;
import dev.synod.journal.internal.disk.MemoryDisk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * A Jazzer target: any journal either opens and then works, or is refused with a {@link
 * StorageException}. The first byte chooses what the rest replaces, and whether it gets valid
 * checksums, without which the fuzzer would never reach what lies behind them.
 */
public final class JournalFuzzer {
  public static final int MODES = 5;

  private JournalFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) throws IOException {
    if (input.length > 0) {
      opens(Math.floorMod(input[0], MODES), Arrays.copyOfRange(input, 1, input.length));
    }
  }

  public static boolean opens(int mode, byte[] bytes) throws IOException {
    MemoryDisk disk = Fixtures.journalOf(1);
    switch (mode) {
      case 0 -> Fixtures.replace(disk, Manifest.NAME, bytes);
      case 1 ->
          Fixtures.replace(disk, Manifest.NAME, FileHeader.wrap(ByteBuffer.wrap(bytes)).array());
      case 2 -> Fixtures.replace(disk, Segment.name(1), bytes);
      case 3 -> Fixtures.replace(disk, Segment.name(1), frameOf(disk, bytes));
      default -> {
        byte[] manifest = FileHeader.wrap(ByteBuffer.wrap(bytes)).array();
        Fixtures.replace(disk, Manifest.NAME, Fixtures.withFormat(manifest, FormatOne.NUMBER));
      }
    }
    try {
      Fixtures.open(disk).close();
    } catch (StorageException refusal) {
      return false;
    }
    try (var journal = Fixtures.open(disk)) {
      journal.replay("a", 1, Long.MAX_VALUE, Long.MAX_VALUE, (nr, event) -> {});
      journal.delete("a", Long.MAX_VALUE);
      journal.commit();
    }
    Fixtures.open(disk).close();
    return true;
  }

  private static byte[] frameOf(MemoryDisk disk, byte[] body) throws IOException {
    try (var segment =
        Segment.open(disk.mount(), Manifest.read(disk.mount()).listings().get(0), 0)) {
      List<Location> records = new ArrayList<>();
      var in = ByteBuffer.wrap(body);
      while (in.remaining() >= Integer.BYTES
          && Integer.compareUnsigned(in.getInt(in.position()), in.remaining() - Integer.BYTES)
              <= 0) {
        records.add(new Location(segment, new Frame(0, 0), 0, 0, Bytes.checksum(Bytes.field(in))));
      }
      var layout = new FrameLayout(segment.block(), body.length);
      var frame = ByteBuffer.allocate(layout.size()).put(FrameHeader.END, body);
      int contents = FrameHeader.contentsOf(records);
      layout.pack(frame, new FrameHeader(segment.salt(), 1, 0, body.length, contents), 0);
      return frame.array();
    }
  }
}
