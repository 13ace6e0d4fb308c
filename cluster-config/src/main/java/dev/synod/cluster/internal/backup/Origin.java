package dev.synod.cluster.internal.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.synod.cluster.internal.config.SynodSettings;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;

/** The file in a data directory that names the backup which it was restored from. */
public record Origin(Path directory) {
  private static final String UNFINISHED = "restoring";
  private static final String OWNER = "node-id";
  private static final String FINISHED = "restored-from";

  /** The backup's id, or empty. It refuses a directory whose restore did not finish. */
  public String read() {
    if (Files.exists(directory.resolve(UNFINISHED))) {
      throw SynodSettings.bad(
          SynodSettings.DATA_DIR,
          "The restore into %s has not finished. Empty the directory, and restore again."
              .formatted(directory));
    }
    Path marker = directory.resolve(FINISHED);
    try {
      return Files.exists(marker) ? Files.readString(marker, UTF_8).strip() : "";
    } catch (IOException e) {
      throw SynodSettings.bad(SynodSettings.DATA_DIR, "Cannot read %s. %s".formatted(marker, e));
    }
  }

  void begin(String backup) throws IOException {
    Files.writeString(
        directory.resolve(UNFINISHED),
        backup + "\n",
        UTF_8,
        StandardOpenOption.CREATE_NEW,
        StandardOpenOption.SYNC);
    syncDirectory();
  }

  /** The records are stored under the node id, so no other node may start on them. */
  void finish(String nodeId) throws IOException {
    Files.writeString(
        directory.resolve(OWNER),
        nodeId + "\n",
        UTF_8,
        StandardOpenOption.CREATE_NEW,
        StandardOpenOption.SYNC);
    Files.move(
        directory.resolve(UNFINISHED), directory.resolve(FINISHED), StandardCopyOption.ATOMIC_MOVE);
    syncDirectory();
  }

  private void syncDirectory() throws IOException {
    try (var channel = FileChannel.open(directory, StandardOpenOption.READ)) {
      channel.force(true);
    }
  }
}
