package dev.synod.journal.internal;

import com.typesafe.config.Config;
import dev.synod.journal.internal.disk.Disk;
import dev.synod.journal.internal.disk.DiskSetup;
import dev.synod.journal.internal.log.Segments;
import java.nio.file.Path;
import org.apache.pekko.actor.ActorSystem;

/** One plugin's block of the configuration. */
public record PluginSettings(ActorSystem system, Config block, String pluginId) {
  public static final String JOURNAL_DIRECTORY = "journal";
  public static final String SNAPSHOT_DIRECTORY = "snapshots";

  private static final String DATA_DIR = "synod.data-dir";
  private static final int LARGEST_SEGMENT = 1 << 30;

  public Disk disk(String subdirectory) {
    String dir = block.getString("dir");
    Config root = system.settings().config();
    if (dir.isBlank() && root.hasPath(DATA_DIR)) {
      dir = root.getString(DATA_DIR);
    }
    if (dir.isBlank()) {
      throw new IllegalArgumentException(
          "%s is not set. Set it, or %s.dir, to a directory on a durable local disk that only this node uses."
              .formatted(DATA_DIR, pluginId));
    }
    return DiskSetup.of(system).disk(Path.of(dir, subdirectory));
  }

  /** Enough for the journal's next step of preparing space. */
  public int roomForJournal() {
    return Math.min(limits().segmentSize(), 1 << 20);
  }

  public Segments.Limits limits() {
    long segmentSize = block.getBytes("segment-size");
    if (segmentSize < Segments.Limits.SMALLEST_SEGMENT || segmentSize > LARGEST_SEGMENT) {
      throw new IllegalArgumentException(
          pluginId + ".segment-size is " + segmentSize + ". Set it between 1 KiB and 1 GiB.");
    }
    int spares = block.getInt("spare-segments");
    if (spares < 0) {
      throw new IllegalArgumentException(
          pluginId + ".spare-segments is " + spares + ". Set it to 0 or more.");
    }
    return new Segments.Limits((int) segmentSize, spares);
  }
}
