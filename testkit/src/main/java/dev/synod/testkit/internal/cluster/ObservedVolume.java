package dev.synod.testkit.internal.cluster;

import dev.synod.internal.storage.Provenance;
import dev.synod.internal.storage.Volume;
import dev.synod.journal.internal.Directories;
import java.util.concurrent.CompletionStage;

/** The plugins' directories, with word to the checks before the voter's memory is set aside. */
record ObservedVolume(Directories directories, Runnable settingAside) implements Volume {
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
    settingAside.run();
    return directories.setAside(folder);
  }
}
