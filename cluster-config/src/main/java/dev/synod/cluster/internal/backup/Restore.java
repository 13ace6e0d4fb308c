package dev.synod.cluster.internal.backup;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.synod.cluster.internal.config.SynodSettings;
import dev.synod.internal.Encoded;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.RosterMachine;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Command;
import dev.synod.internal.snapshot.Snapshot;
import dev.synod.internal.snapshot.SnapshotKeeper;
import dev.synod.internal.snapshot.SnapshotWriter;
import dev.synod.internal.storage.StorageMonitor;
import dev.synod.internal.storage.Store;
import dev.synod.paxos.AcceptedValue;
import dev.synod.paxos.AcceptorEvent;
import dev.synod.paxos.Configuration;
import dev.synod.paxos.Value;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.dispatch.Dispatchers;
import org.apache.pekko.util.ByteString;

/**
 * Fills an empty data directory from a backup. Each machine's log begins after a <i>seed</i>, its
 * snapshot, and the roster's log begins with the machines' creation. Nothing here says who votes:
 * the voters form as on empty directories, so each is a new process.
 */
public final class Restore {
  /** Whoever reads a seed puts the cluster's first voters in its place. */
  private static final Configuration UNKNOWN_VOTERS = new Configuration(0, List.of());

  private static final int NAMES_PER_SLOT = 8;

  private final ActorSystem system;
  private final SynodSettings settings;
  private final BackupFile.Reader backup;

  private Restore(ActorSystem system, SynodSettings settings, BackupFile.Reader backup) {
    this.system = system;
    this.settings = settings;
    this.backup = backup;
  }

  public static void run(BackupFile.Reader backup, Config given) throws IOException {
    Config config = ConfigFactory.load(given);
    var settings = SynodSettings.from(config, "synod", Restore.class.getClassLoader());
    var origin = new Origin(emptyDirectory(settings));
    origin.begin(backup.contents().id());
    // With no voters and no id, the system starts no node.
    Config storageOnly =
        config
            .withOnlyPath("synod")
            .withoutPath(SynodSettings.VOTERS)
            .withoutPath(SynodSettings.NODE_ID)
            .withFallback(
                ConfigFactory.parseString("pekko { loglevel = ERROR, log-dead-letters = off }"))
            .withFallback(ConfigFactory.defaultReference());
    ActorSystem system = ActorSystem.create("synod-restore", storageOnly);
    try {
      new Restore(system, settings, backup).write();
    } catch (ExecutionException e) {
      throw new IOException(
          "The restore into %s failed: %s".formatted(origin.directory(), e.getCause()), e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IOException("The restore was interrupted", e);
    } finally {
      system.terminate();
      system.getWhenTerminated().toCompletableFuture().join();
    }
    origin.finish(settings.nodeId().orElseThrow());
  }

  private static Path emptyDirectory(SynodSettings settings) throws IOException {
    if (settings.nodeId().isEmpty()) {
      throw SynodSettings.bad(SynodSettings.NODE_ID, "It is not set. Say which voter to restore.");
    }
    Path directory =
        settings
            .journalDirectory()
            .orElseThrow(
                () ->
                    SynodSettings.bad(
                        "synod.journal-plugin", "Only Synod's own journal can be restored into."));
    Files.createDirectories(
        directory,
        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    try (var entries = Files.list(directory)) {
      if (entries.anyMatch(entry -> !entry.endsWith("lost+found"))) {
        throw SynodSettings.bad(
            SynodSettings.DATA_DIR,
            "%s is not empty. A restore founds a new cluster, so give it a new directory."
                .formatted(directory));
      }
    }
    return directory;
  }

  private void write() throws IOException, ExecutionException, InterruptedException {
    List<BackupFile.Entry> entries = backup.contents().entries();
    for (BackupFile.Entry entry : entries) {
      Snapshot seed = entry.header().asSeed(UNKNOWN_VOTERS);
      storeSnapshot(entry, seed);
      append(entry.name(), new AcceptorEvent.Compacted(seed.slot(), UNKNOWN_VOTERS, seed.slot()));
    }
    List<AcceptedValue> creations =
        creationOf(
            entries.stream()
                .map(BackupFile.Entry::name)
                .filter(n -> !Roster.isBuiltIn(n))
                .toList());
    append(Roster.ROSTER_GROUP, new AcceptorEvent.Accepted(creations, creations.size()));
  }

  /** The slots in which the log's first caller opens its session and registers the machines. */
  private List<AcceptedValue> creationOf(List<String> names) {
    var codec = new Codec(Adapter.toTyped(system));
    long caller = 1;
    long session = 1;
    var batches = new ArrayList<Batch>();
    batches.add(Batch.opening(caller, new Batch.Limits(1, Batch.Limits.BY_TIME)));
    for (int from = 0; from < names.size(); from += NAMES_PER_SLOT) {
      List<Command> commands =
          names.subList(from, Math.min(names.size(), from + NAMES_PER_SLOT)).stream()
              .map(name -> new Command(codec.encode(new RosterMachine.Register(name, 0)), null))
              .toList();
      batches.add(Batch.of(caller, session, batches.size(), batches.size(), commands));
    }
    return IntStream.range(0, batches.size())
        .mapToObj(index -> new AcceptedValue(index + 1, 0, Value.of(batches.get(index).bytes())))
        .toList();
  }

  private void storeSnapshot(BackupFile.Entry entry, Snapshot seed)
      throws IOException, ExecutionException, InterruptedException {
    var stored = new CompletableFuture<Snapshot>();
    BlockingQueue<Boolean> partsStored = new LinkedBlockingQueue<>();
    var listener =
        new SnapshotKeeper.Listener(
            snapshot -> {
              if (snapshot.slot() > 0) {
                stored.complete(snapshot);
              }
            },
            cause -> {
              stored.completeExceptionally(cause);
              partsStored.add(false);
            });
    ActorRef keeper =
        system.actorOf(
            SnapshotKeeper.props(store("machine", entry.name()), UNKNOWN_VOTERS, listener));
    var writer =
        new SnapshotWriter(
            Adapter.toTyped(keeper),
            SnapshotWriter.partBytes(settings.tuning()),
            () -> partsStored.add(true));
    for (long offset = 0; offset < entry.size() && !stored.isDone(); ) {
      if (writer.hasRoom()) {
        ByteString bytes = backup.read(entry, offset);
        writer.write(bytes);
        offset += bytes.size();
      } else if (partsStored.take()) {
        writer.partStored();
      }
    }
    writer.commit(seed);
    stored.get();
    system.stop(keeper);
  }

  private void append(String group, Encoded event) throws ExecutionException, InterruptedException {
    var stored = new CompletableFuture<Boolean>();
    system.actorOf(Appender.props(store("epoch-consensus", group), event, stored));
    stored.get();
  }

  private Store store(String layer, String group) {
    return new Store(
        Store.idOf(settings.nodeId().orElseThrow(), layer, group),
        settings.plugins(),
        Dispatchers.DefaultDispatcherId(),
        new StorageMonitor(System::nanoTime, settings.tuning().storageTimeout()));
  }
}
