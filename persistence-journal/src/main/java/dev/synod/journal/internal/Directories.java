package dev.synod.journal.internal;

import dev.synod.journal.StorageException;
import dev.synod.journal.internal.disk.Disk;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.pekko.actor.AbstractExtensionId;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.Extension;
import org.apache.pekko.actor.NoSerializationVerificationNeeded;

/**
 * The directories of a journal and its snapshot store, as a whole. Each request runs inside the
 * plugins, and waits until a persistent actor has made Pekko start them.
 */
public final class Directories {
  /**
   * What an examination found.
   *
   * @param failure why the plugins cannot be used now
   * @param damage what will not pass
   * @param fingerprint see {@link Disk#fingerprint}
   * @param afterSettingAside whether these files took the place of others
   */
  public record Report(
      Optional<String> failure,
      Optional<String> damage,
      long fingerprint,
      boolean afterSettingAside) {}

  /** A plugin runs this on its directory, between two of Pekko's requests. */
  public interface Task extends NoSerializationVerificationNeeded {
    void runOn(FailStop<?> directory);
  }

  /** Pekko's public API gives no plugin's actor, so each leaves its own here. */
  private static final class Started implements Extension {
    static final AbstractExtensionId<Started> ID =
        new AbstractExtensionId<>() {
          @Override
          public Started createExtension(ExtendedActorSystem system) {
            return new Started();
          }
        };

    private final Map<String, CompletableFuture<ActorRef>> plugins = new ConcurrentHashMap<>();

    static CompletableFuture<ActorRef> plugin(ActorSystem system, String id) {
      return ID.get(system).plugins.computeIfAbsent(id, unused -> new CompletableFuture<>());
    }
  }

  private final CompletableFuture<ActorRef> journal;
  private final CompletableFuture<ActorRef> snapshots;

  public Directories(ActorSystem system, String journalId, String snapshotStoreId) {
    journal = Started.plugin(system, journalId);
    snapshots = Started.plugin(system, snapshotStoreId);
  }

  public static void register(ActorSystem system, String pluginId, ActorRef plugin) {
    Started.plugin(system, pluginId).complete(plugin);
  }

  /** Looks for files that have vanished, and has a plugin resume whose failure has passed. */
  public CompletionStage<Report> examine() {
    return run(journal, FailStop::examine)
        .thenCombine(run(snapshots, FailStop::examine), Directories::report);
  }

  private static Report report(FailStop.State journal, FailStop.State snapshots) {
    Optional<String> failure = journal.failure().or(snapshots::failure).map(Directories::describe);
    Optional<String> damage =
        Stream.of(journal.failure(), snapshots.failure(), snapshots.damage())
            .flatMap(Optional::stream)
            .filter(StorageException.Damaged.class::isInstance)
            .findFirst()
            .map(Directories::describe);
    if (failure.isEmpty() && journal.empty() && !snapshots.openedEmpty()) {
      // Pekko would recover each actor from its last snapshot, as if nothing had followed.
      failure = damage = Optional.of("The journal has gone, though its snapshots are there.");
    }
    return new Report(failure, damage, journal.fingerprint(), journal.setAside().isPresent());
  }

  private static String describe(Exception failure) {
    return failure instanceof StorageException
        ? String.valueOf(failure.getMessage())
        : failure.toString();
  }

  /**
   * Moves all files into a folder beside the directories, and starts both plugins afresh. After a
   * failure or a crash they report damage, and it can be repeated.
   *
   * @return the folder, which is that of an interrupted attempt if there was one
   */
  public CompletionStage<String> setAside(String folder) {
    return run(journal, files -> files.beginSettingAside(new SetAside(folder)).folder())
        .thenCompose(chosen -> move(snapshots, chosen))
        .thenCompose(chosen -> move(journal, chosen));
  }

  private static CompletionStage<String> move(CompletableFuture<ActorRef> plugin, String folder) {
    return run(
        plugin,
        files -> {
          files.setAside(folder);
          return folder;
        });
  }

  private static <R> CompletionStage<R> run(
      CompletableFuture<ActorRef> plugin, FailStop.Query<FailStop<?>, R> step) {
    return plugin.thenCompose(
        actor -> {
          var result = new CompletableFuture<R>();
          Task task =
              directory -> {
                try {
                  result.complete(step.apply(directory));
                } catch (IOException | RuntimeException e) {
                  result.completeExceptionally(e);
                }
              };
          actor.tell(task, ActorRef.noSender());
          return result;
        });
  }
}
