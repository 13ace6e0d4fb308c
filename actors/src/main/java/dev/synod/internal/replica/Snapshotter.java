package dev.synod.internal.replica;

import dev.synod.internal.Encoded;
import dev.synod.internal.audit.AuditState;
import dev.synod.internal.audit.Finding;
import dev.synod.internal.digest.Aliases;
import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Payload;
import dev.synod.internal.replication.RunningHash;
import dev.synod.internal.snapshot.Snapshot;
import dev.synod.internal.snapshot.SnapshotKeeper;
import dev.synod.internal.snapshot.SnapshotWriter;
import dev.synod.paxos.Configuration;
import java.util.Collections;
import java.util.Iterator;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.zip.CRC32C;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.serialization.Serialization;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;

/**
 * Takes a replica's snapshots, and commits none that has not been read back and found equal. A
 * large one takes steps, between which the disk catches up. The state must not change until the
 * last.
 */
final class Snapshotter {
  /** The state follows the image, in frames of its own. */
  static final Payload STATE_FOLLOWS = new Payload(0, "", ByteString.emptyByteString());

  /** The manifest of a last frame, for a state that has {@link Aliases}. */
  static final String ALIASES = "synod.aliases";

  private final ReplicaHost host;
  private final RunningMachine<?, ?, ?> machine;
  private final Applier applier;
  private final Serialization serialization;
  private final ActorRef<SnapshotKeeper.Input> keeper;
  private final Executor replica;
  private final CopyShare share;
  private @Nullable Taking taking;
  private @Nullable Runnable postponed;

  /** {@code replica} runs a step on the replica's thread. */
  Snapshotter(
      ReplicaHost host,
      RunningMachine<?, ?, ?> machine,
      Applier applier,
      Serialization serialization,
      ActorRef<SnapshotKeeper.Input> keeper,
      Executor replica) {
    this.host = host;
    this.machine = machine;
    this.applier = applier;
    this.serialization = serialization;
    this.keeper = keeper;
    this.replica = replica;
    share = new CopyShare(host, () -> replica.execute(this::uponRoom));
  }

  boolean isBusy() {
    return taking != null;
  }

  /**
   * Tells {@code done} why the present state would not read back, if it would not. It stores
   * nothing. Returns false, and tells nothing, if other machines have the room.
   */
  boolean checkReadsBack(Consumer<Optional<String>> done) {
    Optional<String> problem = Optional.empty();
    try {
      if (share.begin()) {
        StateEncoding encoding = machine.encode(serialization, share::add);
        encoding.skipToEnd();
        encoding.readBack();
      }
    } catch (Throwable e) {
      problem = Optional.of(explain(e));
    }
    share.end();
    if (!share.wasRefused()) {
      done.accept(problem);
    }
    return !share.wasRefused();
  }

  /** {@code done} is told, now or in a later step, why there is no snapshot if there is none. */
  void take(
      long slot,
      Configuration configuration,
      RunningHash history,
      AuditState audit,
      Consumer<Optional<String>> done) {
    taking = new Taking(slot, configuration, history, audit, done, bytes -> {});
    taking.step();
  }

  /**
   * As {@link #take}, unless other machines have the room. Then the replica goes on, and {@code
   * again} runs on its thread when it is worth another try.
   */
  void takeInTurn(
      long slot,
      Configuration configuration,
      RunningHash history,
      AuditState audit,
      Consumer<Optional<String>> done,
      Runnable again) {
    postponed = again;
    if (share.begin()) {
      Consumer<Optional<String>> ended =
          problem -> {
            share.end();
            if (!share.wasRefused()) {
              postponed = null;
              done.accept(problem);
            }
          };
      taking = new Taking(slot, configuration, history, audit, ended, share::add);
      taking.step();
    }
  }

  /** The replica has stopped. */
  void close() {
    share.end();
  }

  private void uponRoom() {
    if (postponed != null && taking == null) {
      postponed.run();
    }
  }

  private static String explain(Throwable failure) {
    Throwable root = failure;
    for (int depth = 0; depth < 16 && root.getCause() != null; depth++) {
      root = root.getCause();
    }
    if (root instanceof OutOfMemoryError) {
      return "The state and its copy do not fit in memory (%s). Give the JVM a larger heap. For a state over 2 GiB, make the machine a StreamingStateMachine."
          .formatted(root);
    }
    if (failure instanceof Codec.Failure || failure instanceof StateEncoding.Unequal) {
      return String.valueOf(failure.getMessage());
    }
    return failure.getCause() == null
        ? failure.toString()
        : failure.getMessage() + ": " + failure.getCause();
  }

  private final class Taking {
    private final long slot;
    private final Configuration configuration;
    private final RunningHash history;
    private final AuditState audit;
    private final Consumer<Optional<String>> done;
    private final LongConsumer taken;
    private final SnapshotWriter writer;
    private final CRC32C checksum = new CRC32C();
    private @Nullable StateEncoding encoding;
    private Iterator<Encoded> effects = Collections.emptyIterator();

    Taking(
        long slot,
        Configuration configuration,
        RunningHash history,
        AuditState audit,
        Consumer<Optional<String>> done,
        LongConsumer taken) {
      this.taken = taken;
      this.slot = slot;
      this.configuration = configuration;
      this.history = history;
      this.audit = audit;
      this.done = done;
      int partBytes = SnapshotWriter.partBytes(host.tuning());
      writer = new SnapshotWriter(keeper, partBytes, () -> replica.execute(this::uponPartStored));
    }

    private void uponPartStored() {
      writer.partStored();
      if (equals(taking)) {
        step();
      }
    }

    void step() {
      Optional<String> problem = Optional.empty();
      try {
        if (!writeSome()) {
          return;
        }
      } catch (Throwable e) {
        encoding = null;
        writer.abandon();
        problem = Optional.of(explain(e));
      }
      encoding = null;
      taking = null;
      done.accept(problem);
    }

    /** Returns whether the snapshot is committed. */
    private boolean writeSome() {
      if (encoding == null) {
        encoding = machine.encode(serialization, taken);
        Effects.Captured captured = machine.effects().capture();
        effects = captured.parts().iterator();
        Payload image = host.codec().encode(applier.image(STATE_FOLLOWS, audit, captured.image()));
        host.codec().decode(image);
        write(Frames.of(image));
      }
      while (writer.hasRoom()) {
        ByteString bytes =
            effects.hasNext() ? Frames.of(host.codec().encode(effects.next())) : encoding.next();
        if (bytes == null) {
          StateEncoding.Verified verified = encoding.readBack();
          if (!verified.aliases().isEmpty()) {
            write(Frames.of(new Payload(0, ALIASES, verified.aliases().stored())));
          }
          Finding found = machine.finding(verified::digest);
          var summary =
              new Snapshot.Summary(
                  found.version(),
                  found.method(),
                  found.digest(),
                  machine.streams(),
                  (int) checksum.getValue());
          writer.commit(Snapshot.header(slot, configuration, summary).withHistory(history));
          return true;
        }
        write(bytes);
      }
      return false;
    }

    private void write(ByteString bytes) {
      bytes.getByteBuffers().forEach(checksum::update);
      writer.write(bytes);
    }
  }
}
