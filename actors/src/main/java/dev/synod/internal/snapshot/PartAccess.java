package dev.synod.internal.snapshot;

import dev.synod.internal.Encoded;
import dev.synod.internal.storage.ClassicStoreActor;
import dev.synod.internal.storage.Store;
import java.util.function.Consumer;
import org.apache.pekko.actor.AbstractActor.Receive;
import org.apache.pekko.actor.Props;
import org.apache.pekko.persistence.DeleteSnapshotsFailure;
import org.apache.pekko.persistence.DeleteSnapshotsSuccess;
import org.apache.pekko.persistence.Recovery;
import org.apache.pekko.persistence.RecoveryCompleted;
import org.apache.pekko.persistence.SaveSnapshotFailure;
import org.apache.pekko.persistence.SaveSnapshotSuccess;
import org.apache.pekko.persistence.SnapshotOffer;
import org.apache.pekko.persistence.SnapshotSelectionCriteria;
import org.apache.pekko.util.ByteString;
import scala.Option;

/**
 * Makes one request of the snapshot store about a set of parts, reports how it went, and stops.
 * Pekko loads a snapshot only for an actor that is starting.
 *
 * <p>Each set has a persistence id of its own, with a sequence number for each part. Some plugins
 * ignore the lower bound of a deletion, so sets under one id could not be deleted apart.
 */
public abstract class PartAccess extends ClassicStoreActor {
  /** Some of a snapshot's bytes. */
  public record Part(ByteString bytes) implements Encoded {}

  sealed interface Request {}

  record Save(long index, ByteString bytes) implements Request {}

  record Load(long index) implements Request {}

  record DeleteAll() implements Request {}

  private final Request request;
  private final Consumer<ByteString> done;
  private final Consumer<Throwable> failed;
  private ByteString loaded = ByteString.emptyByteString();

  /** {@code done} is given the part that was loaded, or no bytes if there is none. */
  static Props props(
      Store keeper,
      long set,
      Request request,
      Consumer<ByteString> done,
      Consumer<Throwable> failed) {
    Store parts = keeper.sibling("parts-" + set);
    return Props.create(
            PartAccess.class,
            () ->
                new PartAccess(request, done, failed) {
                  @Override
                  protected Store store() {
                    return parts;
                  }
                })
        .withDispatcher(parts.dispatcher());
  }

  private PartAccess(Request request, Consumer<ByteString> done, Consumer<Throwable> failed) {
    this.request = request;
    this.done = done;
    this.failed = failed;
  }

  @Override
  public long snapshotSequenceNr() {
    return 1 + (request instanceof Save save ? save.index() : ((Load) request).index());
  }

  @Override
  public Recovery recovery() {
    return request instanceof Load ? Recovery.create(snapshotSequenceNr()) : Recovery.none();
  }

  @Override
  public Receive createReceiveRecover() {
    return receiveBuilder()
        .match(SnapshotOffer.class, this::uponOffer)
        .match(RecoveryCompleted.class, ready -> begin())
        .build();
  }

  /** Where a part is missing, the store offers the one before it. */
  private void uponOffer(SnapshotOffer offer) {
    if (offer.metadata().sequenceNr() == snapshotSequenceNr()) {
      loaded = ((Part) offer.snapshot()).bytes();
    }
  }

  private void begin() {
    if (request instanceof Save save) {
      saveSnapshot(new Part(save.bytes()));
    } else if (request instanceof DeleteAll) {
      deleteSnapshots(SnapshotSelectionCriteria.latest());
    } else {
      succeed();
    }
  }

  @Override
  public Receive createReceive() {
    return receiveBuilder()
        .match(SaveSnapshotSuccess.class, saved -> succeed())
        .match(DeleteSnapshotsSuccess.class, deleted -> succeed())
        .match(SaveSnapshotFailure.class, failure -> fail(failure.cause()))
        .match(DeleteSnapshotsFailure.class, failure -> fail(failure.cause()))
        .build();
  }

  @Override
  public void onRecoveryFailure(Throwable cause, Option<Object> event) {
    failed.accept(cause);
  }

  private void succeed() {
    done.accept(loaded);
    getContext().stop(getSelf());
  }

  private void fail(Throwable cause) {
    failed.accept(cause);
    getContext().stop(getSelf());
  }
}
