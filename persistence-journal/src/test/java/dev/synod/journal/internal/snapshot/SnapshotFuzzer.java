package dev.synod.journal.internal.snapshot;

import dev.synod.journal.Fixtures;
import dev.synod.journal.StorageException;
import dev.synod.journal.internal.disk.FileHeader;
import dev.synod.journal.internal.disk.MemoryDisk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * A Jazzer target: any snapshot file either loads or is refused with a {@link StorageException}.
 * The first byte chooses whether the rest is the whole file, or a header that gets a valid
 * checksum.
 */
public final class SnapshotFuzzer {
  public static final String NAME = SnapshotFile.name("", 0);

  private SnapshotFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) throws IOException {
    if (input.length > 0) {
      loads(input[0] % 2 != 0, Arrays.copyOfRange(input, 1, input.length));
    }
  }

  public static boolean loads(boolean headerOnly, byte[] bytes) throws IOException {
    var disk = new MemoryDisk("snapshots");
    Fixtures.replace(
        disk, NAME, headerOnly ? FileHeader.wrap(ByteBuffer.wrap(bytes)).array() : bytes);
    try {
      SnapshotFile header = SnapshotFile.read(disk.mount(), NAME);
      if (header.readState(disk.mount()).length > bytes.length) {
        throw new AssertionError("More was allocated than the file holds");
      }
      return true;
    } catch (StorageException refusal) {
      return false;
    }
  }
}
