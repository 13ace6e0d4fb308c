package dev.synod.cluster.internal.lifecycle;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.synod.cluster.internal.config.SynodSettings;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.pekko.ConfigurationException;

/**
 * The file that says whose directory this is. Persistence ids include the node id, so without it a
 * node given its neighbour's directory would find nothing there and start as if on an empty disk.
 */
record DataDirectory(Path path) {
  private static final String MARKER = "node-id";

  /** Returns whether the node has run here before. */
  boolean checkOwner(String nodeId) {
    Path marker = path.resolve(MARKER);
    if (!Files.exists(marker)) {
      return false;
    }
    String owner;
    try {
      owner = Files.readString(marker, UTF_8).strip();
    } catch (IOException e) {
      throw unusable(e);
    }
    if (!owner.equals(nodeId)) {
      throw SynodSettings.bad(
          SynodSettings.DATA_DIR,
          "%s belongs to node \"%s\", but %s is \"%s\". Correct the id, or use this node's own directory."
              .formatted(path, owner, SynodSettings.NODE_ID, nodeId));
    }
    return true;
  }

  /** Only while the journal holds the directory's lock. */
  void claim(String nodeId) {
    try (var directory = FileChannel.open(path, READ)) {
      // A temporary file is private to its owner.
      Path draft = Files.createTempFile(path, MARKER, ".tmp");
      Files.writeString(draft, nodeId + "\n", UTF_8, WRITE, SYNC);
      Files.move(draft, path.resolve(MARKER), ATOMIC_MOVE);
      directory.force(true);
    } catch (IOException e) {
      throw unusable(e);
    }
  }

  ConfigurationException unusable(Throwable cause) {
    return new ConfigurationException(
        "%s: Cannot use %s, which must be a directory that this user can write. %s"
            .formatted(SynodSettings.DATA_DIR, path, cause),
        cause);
  }
}
