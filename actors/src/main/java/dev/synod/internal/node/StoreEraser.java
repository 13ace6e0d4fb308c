package dev.synod.internal.node;

import dev.synod.internal.storage.ClassicStoreActor;
import dev.synod.internal.storage.Store;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.Props;
import org.apache.pekko.actor.Terminated;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.apache.pekko.persistence.DeleteMessagesFailure;
import org.apache.pekko.persistence.DeleteMessagesSuccess;
import org.apache.pekko.persistence.DeleteSnapshotsFailure;
import org.apache.pekko.persistence.DeleteSnapshotsSuccess;
import org.apache.pekko.persistence.Recovery;
import org.apache.pekko.persistence.RecoveryCompleted;
import org.apache.pekko.persistence.SnapshotSelectionCriteria;

/**
 * Deletes all events and snapshots of one persistence id, then stops. It reads none of them, so it
 * can take up an erasure that a crash left at any point.
 */
public abstract class StoreEraser extends ClassicStoreActor {
  private record PartsErased() {}

  private final boolean hasParts;
  private final Runnable erased;

  /** A set of parts is named by a sequence number of its keeper, so each of those is tried. */
  private long set;

  private boolean setIsErased;

  /** {@code erased} is not called if anything fails. */
  static Props props(Store store, boolean hasParts, Runnable erased) {
    return Props.create(
            StoreEraser.class,
            () ->
                new StoreEraser(hasParts, erased) {
                  @Override
                  protected Store store() {
                    return store;
                  }
                })
        .withDispatcher(store.dispatcher());
  }

  private StoreEraser(boolean hasParts, Runnable erased) {
    this.hasParts = hasParts;
    this.erased = erased;
  }

  @Override
  public Recovery recovery() {
    return Recovery.none();
  }

  @Override
  public Receive createReceiveRecover() {
    return receiveBuilder().match(RecoveryCompleted.class, ready -> begin()).build();
  }

  @Override
  public Receive createReceive() {
    return receiveBuilder()
        .match(PartsErased.class, done -> setIsErased = true)
        .match(Terminated.class, ended -> uponSetEnded())
        .match(DeleteSnapshotsSuccess.class, done -> eraseEvents())
        .match(DeleteMessagesSuccess.class, done -> succeed())
        .match(DeleteSnapshotsFailure.class, failed -> stop())
        .match(DeleteMessagesFailure.class, failed -> stop())
        .build();
  }

  private void begin() {
    set = hasParts ? lastSequenceNr() : 0;
    eraseSnapshots();
  }

  private void eraseSnapshots() {
    if (set == 0) {
      deleteSnapshots(SnapshotSelectionCriteria.latest());
      return;
    }
    ActorRef self = getSelf();
    setIsErased = false;
    Props parts =
        props(store().sibling("parts-" + set--), false, () -> self.tell(new PartsErased(), self));
    getContext().watch(getContext().actorOf(parts));
  }

  private void uponSetEnded() {
    if (setIsErased) {
      eraseSnapshots();
    } else {
      stop();
    }
  }

  private void eraseEvents() {
    if (lastSequenceNr() == 0) {
      succeed();
    } else {
      deleteMessages(lastSequenceNr());
    }
  }

  private void succeed() {
    erased.run();
    stop();
  }

  private void stop() {
    getContext().stop(getSelf());
  }
}
