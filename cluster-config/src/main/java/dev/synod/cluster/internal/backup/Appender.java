package dev.synod.cluster.internal.backup;

import dev.synod.internal.Encoded;
import dev.synod.internal.storage.ClassicStoreActor;
import dev.synod.internal.storage.Store;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.actor.Props;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.apache.pekko.persistence.RecoveryCompleted;
import scala.Option;

/** Stores the first event of one persistence id, reports how that went, and stops. */
public abstract class Appender extends ClassicStoreActor {
  private final Encoded event;
  private final CompletableFuture<Boolean> stored;

  static Props props(Store store, Encoded event, CompletableFuture<Boolean> stored) {
    return Props.create(
            Appender.class,
            () ->
                new Appender(event, stored) {
                  @Override
                  protected Store store() {
                    return store;
                  }
                })
        .withDispatcher(store.dispatcher());
  }

  private Appender(Encoded event, CompletableFuture<Boolean> stored) {
    this.event = event;
    this.stored = stored;
  }

  @Override
  public Receive createReceiveRecover() {
    return receiveBuilder()
        .match(RecoveryCompleted.class, ready -> getSelf().tell(event, getSelf()))
        .build();
  }

  @Override
  public Receive createReceive() {
    return receiveBuilder().matchAny(ready -> persist(event, done -> succeed())).build();
  }

  private void succeed() {
    stored.complete(true);
    getContext().stop(getSelf());
  }

  @Override
  public void onRecoveryFailure(Throwable cause, Option<Object> replayed) {
    stored.completeExceptionally(cause);
  }

  @Override
  public void onPersistFailure(Throwable cause, Object failed, long sequenceNr) {
    stored.completeExceptionally(cause);
  }

  @Override
  public void onPersistRejected(Throwable cause, Object failed, long sequenceNr) {
    stored.completeExceptionally(cause);
  }
}
