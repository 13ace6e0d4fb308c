package dev.synod.journal;

import com.typesafe.config.Config;
import dev.synod.journal.internal.Directories;
import dev.synod.journal.internal.FailStop;
import dev.synod.journal.internal.PluginSettings;
import dev.synod.journal.internal.RequestFailure;
import dev.synod.journal.internal.Values;
import dev.synod.journal.internal.disk.Encoder;
import dev.synod.journal.internal.snapshot.SnapshotFile;
import dev.synod.journal.internal.snapshot.Snapshots;
import java.nio.ByteBuffer;
import java.util.Optional;
import org.apache.pekko.dispatch.Futures;
import org.apache.pekko.japi.pf.ReceiveBuilder;
import org.apache.pekko.persistence.SaveSnapshotFailure;
import org.apache.pekko.persistence.SelectedSnapshot;
import org.apache.pekko.persistence.SnapshotMetadata;
import org.apache.pekko.persistence.SnapshotSelectionCriteria;
import org.apache.pekko.persistence.snapshot.japi.SnapshotStore;
import org.jspecify.annotations.Nullable;
import scala.PartialFunction;
import scala.concurrent.Future;
import scala.runtime.BoxedUnit;

/** The plugin {@code synod.snapshot-store}. Each request is finished before the next begins. */
public final class SnapshotStorePlugin extends SnapshotStore {
  private final FailStop<Snapshots> snapshots;
  private final Values values = new Values(context().system());

  /**
   * Pekko follows a failed save with a deletion, to clear away a partial file. Saves are atomic
   * here, so that deletion could only destroy an earlier snapshot of the same sequence number.
   */
  private boolean ignoreNextDeletion;

  /** Called by Pekko, with the plugin's block of the configuration and its path. */
  public SnapshotStorePlugin(Config config, String pluginId) {
    var settings = new PluginSettings(context().system(), config, pluginId);
    snapshots =
        new FailStop<>(
            pluginId,
            () -> settings.disk(PluginSettings.SNAPSHOT_DIRECTORY),
            Snapshots::open,
            () -> 0);
    Directories.register(context().system(), pluginId, self());
  }

  @Override
  public Future<Optional<SelectedSnapshot>> doLoadAsync(
      String persistenceId, SnapshotSelectionCriteria criteria) {
    return snapshots.call(open -> open.load(persistenceId, criteria).map(this::deserialize));
  }

  private SelectedSnapshot deserialize(Snapshots.Loaded loaded) {
    SnapshotFile header = loaded.header();
    ByteBuffer description = header.description().duplicate();
    try {
      var metadata =
          new SnapshotMetadata(
              header.persistenceId(),
              header.sequenceNr(),
              header.timestamp(),
              values.readOptional(description));
      return SelectedSnapshot.create(metadata, values.readApart(description, loaded.state()));
    } catch (Exception ofTheSerializer) {
      throw new RequestFailure(ofTheSerializer);
    }
  }

  @Override
  public Future<@Nullable Void> doSaveAsync(SnapshotMetadata metadata, Object snapshot) {
    // Outside the guard, so that a serializer's exception fails this request only.
    var description = Encoder.onHeap();
    values.writeOptional(description, metadata.metadata());
    byte[] state = values.writeApart(description, snapshot);
    var header =
        SnapshotFile.of(
            metadata.persistenceId(),
            metadata.sequenceNr(),
            metadata.timestamp(),
            description.from(0),
            state);
    return snapshots.run(open -> open.save(header, state));
  }

  @Override
  public Future<@Nullable Void> doDeleteAsync(SnapshotMetadata metadata) {
    if (ignoreNextDeletion) {
      ignoreNextDeletion = false;
      return Futures.<@Nullable Void>successful(null);
    }
    long sequenceNr = metadata.sequenceNr();
    long timestamp = metadata.timestamp();
    long latest = timestamp == 0 ? Long.MAX_VALUE : timestamp;
    return doDeleteAsync(
        metadata.persistenceId(),
        SnapshotSelectionCriteria.create(sequenceNr, latest, sequenceNr, timestamp));
  }

  @Override
  public Future<@Nullable Void> doDeleteAsync(
      String persistenceId, SnapshotSelectionCriteria criteria) {
    return snapshots.run(open -> open.delete(persistenceId, criteria));
  }

  @Override
  public PartialFunction<Object, BoxedUnit> receivePluginInternal() {
    return ReceiveBuilder.create()
        .match(SaveSnapshotFailure.class, failure -> ignoreNextDeletion = true)
        .match(Directories.Task.class, task -> task.runOn(snapshots))
        .build()
        .onMessage();
  }

  @Override
  public void postStop() {
    snapshots.close();
  }
}
