package dev.synod.testkit.internal.checks;

import dev.synod.journal.internal.disk.Disk;
import dev.synod.journal.internal.disk.MemoryDisk;
import dev.synod.journal.internal.log.Recovery;
import dev.synod.journal.internal.snapshot.SnapshotFile;
import dev.synod.testkit.internal.runtime.SimulatedDisk;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;

/** Reads a copy of a process's disk, to tell whose records are still there. */
public final class StoredIds {
  private StoredIds() {}

  /** The persistence ids that hold this text, and have an event or a snapshot. */
  public static List<String> containing(String text, SimulatedDisk disk) {
    Map<String, Map<String, byte[]>> directories = disk.backUp().directories();
    var ids = new TreeSet<String>();
    try (var journal = new Recovery(copyOf(directories.getOrDefault("journal", Map.of())))) {
      journal.run();
      journal.index().histories().entrySet().stream()
          .filter(history -> history.getValue().eventCount() > 0)
          .forEach(history -> ids.add(history.getKey()));
      Disk snapshots = copyOf(directories.getOrDefault("snapshots", Map.of()));
      for (String name : snapshots.list()) {
        if (SnapshotFile.isName(name)) {
          ids.add(SnapshotFile.read(snapshots, name).persistenceId());
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return ids.stream().filter(id -> id.contains(text)).toList();
  }

  private static Disk copyOf(Map<String, byte[]> files) throws IOException {
    Disk disk = new MemoryDisk("copy").mount();
    for (var entry : files.entrySet()) {
      try (Disk.File file = disk.create(entry.getKey())) {
        file.write(0, ByteBuffer.wrap(entry.getValue()));
      }
    }
    return disk;
  }
}
