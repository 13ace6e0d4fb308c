package dev.synod.internal.wire;

import dev.synod.internal.node.BackupSource;
import java.util.Map;

/** The part of the {@link Catalog} for backups. */
final class BackupNames {
  static final Catalog.Part ALL =
      new Catalog.Part(
          Map.of(),
          Map.of(
              "ask-backup", BackupSource.AskBackup.class,
              "backup-chunk", BackupSource.BackupChunk.class));

  private BackupNames() {}
}
