package dev.synod.internal.replica;

import dev.synod.internal.audit.AuditState;
import dev.synod.internal.digest.Aliases;
import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Payload;
import dev.synod.internal.snapshot.Snapshot;
import dev.synod.internal.snapshot.SnapshotKeeper;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.zip.CRC32C;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.serialization.Serialization;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;

/**
 * Discards a replica's state and builds it again from a snapshot, a step for each part. Nothing may
 * use the state until the last. A step that fails throws.
 */
final class Restorer {
  private final Codec codec;
  private final Serialization serialization;
  private final CopyShare share;
  private final RunningMachine<?, ?, ?> machine;
  private final Applier applier;
  private final ActorRef<SnapshotKeeper.Input> keeper;
  private final Executor replica;
  private final MachineImage blank;
  private @Nullable Restoring restoring;

  /** {@code replica} runs a step on the replica's thread. */
  Restorer(
      ReplicaHost host,
      Serialization serialization,
      RunningMachine<?, ?, ?> machine,
      Applier applier,
      ActorRef<SnapshotKeeper.Input> keeper,
      Executor replica) {
    codec = host.codec();
    this.serialization = serialization;
    share = new CopyShare(host, () -> replica.execute(this::beginInTurn));
    this.machine = machine;
    this.applier = applier;
    this.keeper = keeper;
    this.replica = replica;
    blank =
        applier.image(
            Snapshotter.STATE_FOLLOWS, AuditState.INITIAL, MachineImage.EffectsImage.NONE);
  }

  boolean isBusy() {
    return restoring != null;
  }

  /**
   * {@code done} is told, now or in a later step, which snapshot the state is from. That is a later
   * one, if such has taken this one's place on disk meanwhile.
   */
  void restore(Snapshot snapshot, BiConsumer<Snapshot, AuditState> done) {
    // The heap may not hold both the old state and the new.
    machine.reset();
    share.end();
    if (snapshot.slot() == 0 || (snapshot.seed() && snapshot.size() == 0)) {
      restoring = null;
      applier.restore(blank);
      finish(snapshot, AuditState.INITIAL, done);
    } else {
      restoring = new Restoring(snapshot, done);
      beginInTurn();
    }
  }

  /** The replica has stopped. */
  void close() {
    share.end();
  }

  /** Unless it is in pieces, a state's bytes are held whole while it is read. */
  private void beginInTurn() {
    Snapshot snapshot = Objects.requireNonNull(restoring).snapshot;
    boolean streamed = snapshot.summary().filter(Snapshot.Summary::streamed).isPresent();
    if (share.begin(streamed ? 0 : snapshot.size())) {
      restoring.add(snapshot.image().bytes());
    }
  }

  private void finish(Snapshot snapshot, AuditState audit, BiConsumer<Snapshot, AuditState> done) {
    if (snapshot.seed()) {
      machine.effects().restoredFromBackup();
    }
    done.accept(snapshot, snapshot.seed() ? audit.inAnotherCluster() : audit);
  }

  private final class Restoring {
    private final Snapshot snapshot;
    private final BiConsumer<Snapshot, AuditState> done;
    private final Frames frames = new Frames(this::uponPayload);
    private final CRC32C checksum = new CRC32C();
    private final HeapReserve reserve = new HeapReserve();
    private final Dilution dilution = new Dilution();
    private long offset;
    private boolean hasImage;
    private AuditState audit = AuditState.INITIAL.withCommands();

    Restoring(Snapshot snapshot, BiConsumer<Snapshot, AuditState> done) {
      this.snapshot = snapshot;
      this.done = done;
      if (snapshot.summary().isEmpty()) {
        // Format 1 is one payload without a frame: an image that holds the state.
        Payload image = snapshot.image();
        frames.add(
            Frames.start(
                image.serializer(), snapshot.imageManifest(), Math.toIntExact(snapshot.size())));
      }
    }

    void add(ByteString bytes) {
      offset += bytes.size();
      boolean last = offset == snapshot.size();
      if (!last) {
        readNext();
      }
      bytes.getByteBuffers().forEach(checksum::update);
      int found = (int) checksum.getValue();
      if (last && snapshot.summary().filter(says -> says.checksum() != found).isPresent()) {
        throw new IllegalStateException("The snapshot fails its checksum");
      }
      frames.add(bytes);
      if (last) {
        share.end();
        restoring = null;
        finish(snapshot, audit, done);
      }
    }

    private void readNext() {
      keeper.tell(
          new SnapshotKeeper.Read(
              snapshot,
              offset,
              bytes -> replica.execute(() -> add(bytes)),
              successor -> replica.execute(() -> startOver(successor))));
    }

    private void startOver(Snapshot successor) {
      if (successor.slot() < snapshot.slot()) {
        throw new IllegalStateException("An earlier snapshot has taken the place of this one");
      }
      restore(successor, done);
    }

    private void uponPayload(Payload payload) {
      if (!hasImage) {
        hasImage = true;
        var image = (MachineImage) codec.decode(payload);
        applier.restore(image);
        audit = image.audit().orElse(audit);
        if (snapshot.summary().isEmpty()) {
          machine.restore(image.state(), serialization);
        }
      } else if (payload.manifest().equals(Snapshotter.ALIASES)) {
        machine.restoreAliases(Aliases.from(payload.bytes()));
      } else if (machine.effects().awaitsPart()) {
        machine.effects().restorePart(codec.decode(payload));
      } else if (snapshot.summary().orElseThrow().streamed()) {
        reserve.check(payload.bytes().size());
        machine.restorePiece(payload);
        dilution.add(payload.bytes().size());
      } else {
        machine.restore(payload, serialization);
      }
    }
  }
}
