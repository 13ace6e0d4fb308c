package dev.synod.cluster.internal.lifecycle;

import dev.synod.cluster.internal.config.SynodSettings;
import dev.synod.internal.storage.Plugins;
import dev.synod.journal.StorageException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.pekko.ConfigurationException;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.Props;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.apache.pekko.persistence.AbstractPersistentActor;
import org.apache.pekko.persistence.RecoveryCompleted;
import org.apache.pekko.persistence.RecoveryTimedOut;
import scala.Option;

/**
 * Recovers an empty history, to learn whether the plugins can open their directory. They stay open
 * for the node, so the journal is read only once.
 */
abstract class StorageProbe extends AbstractPersistentActor {
  private final CompletableFuture<Optional<Throwable>> failure;

  private StorageProbe(CompletableFuture<Optional<Throwable>> failure) {
    this.failure = failure;
  }

  /** Blocks until the plugins have opened the directory, and throws if they cannot. */
  static void open(ExtendedActorSystem system, SynodSettings settings, DataDirectory directory) {
    Plugins plugins = settings.plugins();
    var failure = new CompletableFuture<Optional<Throwable>>();
    // Pekko's constructor asks for the ids before any field is set, so they are captured instead.
    Props probe =
        Props.create(
            StorageProbe.class,
            () ->
                new StorageProbe(failure) {
                  @Override
                  public String journalPluginId() {
                    return plugins.journal();
                  }

                  @Override
                  public String snapshotPluginId() {
                    return plugins.snapshotStore();
                  }
                });
    system.systemActorOf(probe, "synod-storage-probe");
    system.getWhenTerminated().thenRun(() -> failure.complete(Optional.empty()));
    // A journal that is merely slow to open is left to the node, which waits for it.
    Throwable cause =
        failure.completeOnTimeout(Optional.empty(), 30, TimeUnit.SECONDS).join().orElse(null);
    if (cause instanceof StorageException.Damaged
        && settings.voters().size() > 1
        && OwnVolume.of(system, settings) instanceof OwnVolume) {
      return; // The node reports it, and heals from its peers.
    }
    if (cause instanceof StorageException || cause instanceof IllegalArgumentException) {
      throw new ConfigurationException(SynodSettings.DATA_DIR + ": " + cause.getMessage(), cause);
    }
    if (cause != null && !(cause instanceof RecoveryTimedOut)) {
      throw directory.unusable(cause);
    }
  }

  @Override
  public String persistenceId() {
    return "synod-storage-probe";
  }

  @Override
  public Receive createReceiveRecover() {
    return receiveBuilder()
        .match(RecoveryCompleted.class, completed -> getContext().stop(getSelf()))
        .build();
  }

  @Override
  public Receive createReceive() {
    return emptyBehavior();
  }

  @Override
  public void onRecoveryFailure(Throwable cause, Option<Object> event) {
    failure.complete(Optional.of(cause));
  }

  @Override
  public void postStop() {
    failure.complete(Optional.empty());
  }
}
