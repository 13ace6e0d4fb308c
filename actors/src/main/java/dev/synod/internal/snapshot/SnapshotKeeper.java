package dev.synod.internal.snapshot;

import dev.synod.internal.Encoded;
import dev.synod.internal.storage.ClassicStoreActor;
import dev.synod.internal.storage.HistoryCleaner;
import dev.synod.internal.storage.Store;
import dev.synod.paxos.Configuration;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.pekko.actor.AbstractActor.Receive;
import org.apache.pekko.actor.Props;
import org.apache.pekko.persistence.RecoveryCompleted;
import org.apache.pekko.persistence.SaveSnapshotFailure;
import org.apache.pekko.persistence.SaveSnapshotSuccess;
import org.apache.pekko.persistence.SnapshotOffer;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * Keeps a group's newest machine snapshot in the snapshot store, and says when it is durable. It is
 * a classic actor because a typed one can snapshot only what its events add up to.
 */
public abstract class SnapshotKeeper extends ClassicStoreActor {
  /** Gives each snapshot a sequence number of its own. */
  public record Taken(long slot) implements Encoded {}

  public sealed interface Input permits Snapshot {}

  /**
   * Whom the keeper reports to.
   *
   * @param stored is told the newest durable snapshot, on recovery and after each one sent here
   * @param failed is told that the keeper has stopped, so that the group must restart
   */
  public record Listener(Consumer<Snapshot> stored, Consumer<Throwable> failed) {}

  private final Listener listener;
  private Snapshot stored;
  private @Nullable Snapshot saving;
  private @Nullable Snapshot next;

  public static Props props(Store store, Configuration first, Listener listener) {
    return Props.create(
            SnapshotKeeper.class,
            () ->
                new SnapshotKeeper(first, listener) {
                  @Override
                  protected Store store() {
                    return store;
                  }
                })
        .withDispatcher(store.dispatcher());
  }

  private SnapshotKeeper(Configuration first, Listener listener) {
    this.listener = listener;
    stored = Snapshot.initial(first);
  }

  @Override
  public Receive createReceiveRecover() {
    return receiveBuilder()
        .match(SnapshotOffer.class, offer -> stored = (Snapshot) offer.snapshot())
        .match(Taken.class, taken -> {})
        .match(RecoveryCompleted.class, done -> listener.stored().accept(stored))
        .build();
  }

  @Override
  public Receive createReceive() {
    return receiveBuilder()
        .match(Snapshot.class, this::keep)
        .match(SaveSnapshotSuccess.class, this::uponSaved)
        .match(SaveSnapshotFailure.class, failure -> listener.failed().accept(failure.cause()))
        .build();
  }

  private void keep(Snapshot snapshot) {
    if (saving != null) {
      next = next != null && next.slot() > snapshot.slot() ? next : snapshot;
    } else if (snapshot.slot() <= stored.slot()) {
      listener.stored().accept(stored);
    } else {
      saving = snapshot;
      persist(new Taken(snapshot.slot()), taken -> saveSnapshot(snapshot));
    }
  }

  private void uponSaved(SaveSnapshotSuccess success) {
    stored = Objects.requireNonNull(saving);
    saving = null;
    listener.stored().accept(stored);
    long sequenceNr = success.metadata().sequenceNr();
    getContext()
        .actorOf(HistoryCleaner.props(store(), sequenceNr), HistoryCleaner.name(sequenceNr));
    Snapshot waiting = next;
    next = null;
    if (waiting != null) {
      keep(waiting);
    }
  }

  @Override
  public void onRecoveryFailure(Throwable cause, Option<Object> event) {
    listener.failed().accept(cause);
  }

  @Override
  public void onPersistFailure(Throwable cause, Object event, long sequenceNr) {
    listener.failed().accept(cause);
  }

  @Override
  public void onPersistRejected(Throwable cause, Object event, long sequenceNr) {
    listener.failed().accept(cause);
  }
}
