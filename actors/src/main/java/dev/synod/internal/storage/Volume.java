package dev.synod.internal.storage;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/** A voter's storage as a whole, of which Pekko Persistence knows nothing. */
public interface Volume {
  /** For plugins other than Synod's own, which nothing can look into. */
  Volume OPAQUE =
      new Volume() {
        @Override
        public CompletionStage<Health> examine() {
          return CompletableFuture.completedFuture(
              new Health(Optional.empty(), Optional.empty(), Provenance.UNKNOWN));
        }

        @Override
        public CompletionStage<String> setAside(String folder) {
          return CompletableFuture.failedFuture(
              new UnsupportedOperationException("Only Synod's own plugins can set files aside"));
        }
      };

  /**
   * What an examination found.
   *
   * @param failure why the storage takes no requests
   * @param damage what it has lost for good, though the rest may be of use
   * @param provenance known only without a failure
   */
  record Health(Optional<String> failure, Optional<String> damage, Provenance provenance) {}

  /** Looks for files that have vanished, and resumes after a failure that has passed. */
  CompletionStage<Health> examine();

  /**
   * Keeps all files in a folder of that name, and starts on empty ones. No actor may be using the
   * storage.
   *
   * @return the folder, which is that of an interrupted attempt if there was one
   */
  CompletionStage<String> setAside(String folder);
}
