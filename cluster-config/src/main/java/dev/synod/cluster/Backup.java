package dev.synod.cluster;

import com.typesafe.config.Config;
import dev.synod.cluster.internal.backup.BackupFile;
import dev.synod.cluster.internal.backup.Restore;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * What a backup file holds. {@link Synod#backup} writes one.
 *
 * @param id tells this file from all others
 * @param cluster the id of the cluster that it was taken from
 * @param began by the clock of the node that wrote it
 * @param survivor the one voter that it was taken from without a majority, if it was. It may then
 *     lack acknowledged writes.
 * @param machines by name, with the named decisions and the leases
 */
public record Backup(
    String id, String cluster, Instant began, Optional<String> survivor, List<Machine> machines) {

  /** One machine, as it was after that slot of its log. */
  public record Machine(String name, long slot, long bytes) {}

  /** How far a backup has come. */
  public record Progress(int machinesDone, int machines, long bytes) {}

  /**
   * Checks the whole file against its checksum. It blocks.
   *
   * @throws IOException also if the file is cut short, damaged or of a newer format
   */
  public static Backup inspect(Path file) throws IOException {
    try (var reader = new BackupFile.Reader(file)) {
      return of(reader.contents());
    }
  }

  /**
   * Fills the empty data directory of the voter that the settings describe. Voters that have all
   * been restored from this file found a new cluster when they start. It blocks, and writes nothing
   * unless the whole file is sound.
   *
   * @param settings the voter's configuration, with its {@code synod.node-id}
   * @throws org.apache.pekko.ConfigurationException if the settings or the directory will not do
   */
  public static Backup restore(Path file, Config settings) throws IOException {
    try (var reader = new BackupFile.Reader(file)) {
      Restore.run(reader, settings);
      return of(reader.contents());
    }
  }

  static Backup of(BackupFile.Contents contents) {
    return new Backup(
        contents.id(),
        contents.cluster(),
        contents.began(),
        contents.survivor(),
        contents.entries().stream()
            .map(entry -> new Machine(entry.name(), entry.header().slot(), entry.size()))
            .toList());
  }
}
