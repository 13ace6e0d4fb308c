package dev.synod.internal.storage;

import org.apache.pekko.actor.AbstractActor.Receive;
import org.apache.pekko.actor.Props;
import org.apache.pekko.persistence.DeleteMessagesFailure;
import org.apache.pekko.persistence.DeleteMessagesSuccess;
import org.apache.pekko.persistence.DeleteSnapshotsFailure;
import org.apache.pekko.persistence.DeleteSnapshotsSuccess;
import org.apache.pekko.persistence.Recovery;
import org.apache.pekko.persistence.RecoveryCompleted;
import org.apache.pekko.persistence.SnapshotSelectionCriteria;

/**
 * Deletes the events and older snapshots that one snapshot covers, then stops. A typed actor can
 * delete only by a count of events, and the log is compacted by bytes. What a failure leaves
 * behind, the next cleaner takes.
 */
public abstract class HistoryCleaner extends ClassicStoreActor {
  private final long snapshot;

  public static Props props(Store store, long snapshot) {
    return Props.create(
            HistoryCleaner.class,
            () ->
                new HistoryCleaner(snapshot) {
                  @Override
                  protected Store store() {
                    return store;
                  }
                })
        .withDispatcher(store.dispatcher());
  }

  public static String name(long snapshot) {
    return "cleaner-" + snapshot;
  }

  private HistoryCleaner(long snapshot) {
    this.snapshot = snapshot;
  }

  @Override
  public Recovery recovery() {
    return Recovery.none();
  }

  @Override
  public Receive createReceiveRecover() {
    return receiveBuilder()
        .match(RecoveryCompleted.class, ready -> deleteMessages(snapshot))
        .build();
  }

  @Override
  public Receive createReceive() {
    var older = SnapshotSelectionCriteria.create(snapshot - 1, Long.MAX_VALUE);
    return receiveBuilder()
        .match(DeleteMessagesSuccess.class, done -> deleteSnapshots(older))
        .match(DeleteMessagesFailure.class, failed -> getContext().stop(getSelf()))
        .match(DeleteSnapshotsSuccess.class, done -> getContext().stop(getSelf()))
        .match(DeleteSnapshotsFailure.class, failed -> getContext().stop(getSelf()))
        .build();
  }
}
