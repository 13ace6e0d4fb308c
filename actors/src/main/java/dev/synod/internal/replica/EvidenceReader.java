package dev.synod.internal.replica;

import dev.synod.internal.digest.Aliases;
import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Payload;
import dev.synod.internal.protocol.Reasons;
import dev.synod.internal.snapshot.Snapshot;
import dev.synod.internal.snapshot.SnapshotKeeper;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.StateMachine;
import dev.synod.machine.StreamingStateMachine;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.util.ByteString;

/** Builds the state of a snapshot apart from the replica's own, a step for each part. */
final class EvidenceReader<S> {
  private final StateMachine<S, ?, ?> machine;
  private final Codec codec;
  private final Snapshot snapshot;
  private final ActorRef<SnapshotKeeper.Input> keeper;
  private final Executor replica;
  private final CompletableFuture<Optional<Object>> result;
  private final Frames frames = new Frames(this::uponPayload);
  private final HeapReserve reserve = new HeapReserve();
  private S state;
  private long offset;

  /** How many frames of timers and events are still to come. The image says that. */
  private int framesBeforeState = -1;

  EvidenceReader(
      StateMachine<S, ?, ?> machine,
      Codec codec,
      Snapshot snapshot,
      ActorRef<SnapshotKeeper.Input> keeper,
      Executor replica,
      CompletableFuture<Optional<Object>> result) {
    this.machine = machine;
    this.codec = codec;
    this.snapshot = snapshot;
    this.keeper = keeper;
    this.replica = replica;
    this.result = result;
    state = machine.emptyState();
  }

  void start() {
    add(snapshot.image().bytes());
  }

  private void add(ByteString bytes) {
    offset += bytes.size();
    try {
      reserve.check(bytes.size());
      frames.add(bytes);
    } catch (Throwable e) {
      fail("This code cannot read the evidence. " + Reasons.describe(e));
      return;
    }
    if (offset == snapshot.size()) {
      result.complete(Optional.of(state));
      return;
    }
    keeper.tell(
        new SnapshotKeeper.Read(
            snapshot,
            offset,
            next -> replica.execute(() -> add(next)),
            newer -> fail("Newer evidence has taken its place. Ask again.")));
  }

  @SuppressWarnings("unchecked") // The machine made the state.
  private void uponPayload(Payload payload) {
    if (framesBeforeState < 0) {
      var image = (MachineImage) codec.decode(payload);
      framesBeforeState = image.effects().map(MachineImage.EffectsImage::parts).orElse(0);
    } else if (framesBeforeState > 0) {
      framesBeforeState--;
    } else if (payload.manifest().equals(Snapshotter.ALIASES)) {
      state = (S) Aliases.from(payload.bytes()).restoreIn(state);
    } else if (snapshot.summary().orElseThrow().streamed()) {
      var streaming = (StreamingStateMachine<S, ?, ?, ?>) machine;
      state = PiecewiseEncoding.add(streaming, state, codec.decode(payload));
    } else {
      state = (S) codec.decode(payload);
    }
  }

  private void fail(String why) {
    result.completeExceptionally(new NotAppliedException(why));
  }
}
