package dev.synod.internal.log;

import dev.synod.internal.Encoded;
import dev.synod.internal.storage.ClassicStoreActor;
import dev.synod.internal.storage.HistoryCleaner;
import dev.synod.internal.storage.Store;
import dev.synod.paxos.Configuration;
import dev.synod.paxos.Event;
import java.util.Objects;
import org.apache.pekko.actor.AbstractActor.Receive;
import org.apache.pekko.actor.Props;
import org.apache.pekko.actor.typed.ActorRef;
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

  /** The keeper has stopped, and the group must restart. */
  public record Failed(Throwable cause) implements Event {}

  private final ActorRef<Event> group;
  private Snapshot stored;
  private @Nullable Snapshot saving;
  private @Nullable Snapshot next;

  /** The group gets an {@link OrderedLog.Stored} on recovery, and after each snapshot sent here. */
  public static Props props(Store store, Configuration first, ActorRef<Event> group) {
    return Props.create(
            SnapshotKeeper.class,
            () ->
                new SnapshotKeeper(first, group) {
                  @Override
                  protected Store store() {
                    return store;
                  }
                })
        .withDispatcher(store.dispatcher());
  }

  private SnapshotKeeper(Configuration first, ActorRef<Event> group) {
    this.group = group;
    stored = Snapshot.initial(first);
  }

  @Override
  public Receive createReceiveRecover() {
    return receiveBuilder()
        .match(SnapshotOffer.class, offer -> stored = (Snapshot) offer.snapshot())
        .match(Taken.class, taken -> {})
        .match(RecoveryCompleted.class, done -> group.tell(new OrderedLog.Stored(stored)))
        .build();
  }

  @Override
  public Receive createReceive() {
    return receiveBuilder()
        .match(Snapshot.class, this::keep)
        .match(SaveSnapshotSuccess.class, this::uponSaved)
        .match(SaveSnapshotFailure.class, failure -> group.tell(new Failed(failure.cause())))
        .build();
  }

  private void keep(Snapshot snapshot) {
    if (saving != null) {
      next = next != null && next.slot() > snapshot.slot() ? next : snapshot;
    } else if (snapshot.slot() <= stored.slot()) {
      group.tell(new OrderedLog.Stored(stored));
    } else {
      saving = snapshot;
      persist(new Taken(snapshot.slot()), taken -> saveSnapshot(snapshot));
    }
  }

  private void uponSaved(SaveSnapshotSuccess success) {
    stored = Objects.requireNonNull(saving);
    saving = null;
    group.tell(new OrderedLog.Stored(stored));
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
    group.tell(new Failed(cause));
  }

  @Override
  public void onPersistFailure(Throwable cause, Object event, long sequenceNr) {
    group.tell(new Failed(cause));
  }

  @Override
  public void onPersistRejected(Throwable cause, Object event, long sequenceNr) {
    group.tell(new Failed(cause));
  }
}
