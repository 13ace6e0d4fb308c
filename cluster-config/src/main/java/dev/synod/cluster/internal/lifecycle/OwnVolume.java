package dev.synod.cluster.internal.lifecycle;

import dev.synod.cluster.internal.config.SynodSettings;
import dev.synod.internal.storage.Plugins;
import dev.synod.internal.storage.Provenance;
import dev.synod.internal.storage.Volume;
import dev.synod.journal.SnapshotStorePlugin;
import dev.synod.journal.internal.Directories;
import java.util.concurrent.CompletionStage;
import org.apache.pekko.actor.ActorSystem;

/** The directories of Synod's own plugins. */
record OwnVolume(Directories directories) implements Volume {
  static Volume of(ActorSystem system, SynodSettings settings) {
    Plugins plugins = settings.plugins();
    boolean own =
        settings.journalDirectory().isPresent()
            && system
                .settings()
                .config()
                .getString(plugins.snapshotStore() + ".class")
                .equals(SnapshotStorePlugin.class.getName());
    return own
        ? new OwnVolume(new Directories(system, plugins.journal(), plugins.snapshotStore()))
        : OPAQUE;
  }

  @Override
  public CompletionStage<Health> examine() {
    return directories
        .examine()
        .thenApply(
            found ->
                new Health(
                    found.failure(),
                    found.damage(),
                    new Provenance(found.fingerprint(), found.afterSettingAside())));
  }

  @Override
  public CompletionStage<String> setAside(String folder) {
    return directories.setAside(folder);
  }
}
