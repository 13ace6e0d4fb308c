package dev.synod.internal.storage;

import com.typesafe.config.Config;
import java.util.Optional;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.persistence.typed.PersistenceId;
import org.apache.pekko.persistence.typed.RecoveryCompleted;
import org.apache.pekko.persistence.typed.SnapshotCompleted;
import org.apache.pekko.persistence.typed.SnapshotFailed;
import org.apache.pekko.persistence.typed.javadsl.Effect;
import org.apache.pekko.persistence.typed.javadsl.EffectBuilder;
import org.apache.pekko.persistence.typed.javadsl.EventSourcedBehavior;
import org.apache.pekko.persistence.typed.javadsl.SignalHandler;

/**
 * An actor with the book's {@code store} and {@code retrieve}. It snapshots, deletes the events
 * that a snapshot covers, and refuses to run on a history with events missing.
 */
public abstract class LoggedBehavior<C, E, S extends StoredState>
    extends EventSourcedBehavior<C, E, S> {
  private static final int EVENTS_PER_SNAPSHOT = 128;

  private final ActorContext<C> context;
  private final Store store;

  protected LoggedBehavior(ActorContext<C> context, Store store) {
    super(PersistenceId.ofUniqueId(store.persistenceId()));
    this.context = context;
    this.store = store;
  }

  /** The book's Init and Recovery: a first start recovers the empty state. */
  protected abstract void uponRecovery(S state);

  /** The book's {@code store}. Whatever depends on the write goes in {@code thenRun}. */
  protected final EffectBuilder<E, S> store(E event) {
    store.monitor().began(store.persistenceId());
    return Effect().persist(event).thenRun(() -> store.monitor().stored(store.persistenceId()));
  }

  @Override
  public boolean shouldSnapshot(S state, E event, long sequenceNr) {
    return sequenceNr % EVENTS_PER_SNAPSHOT == 0;
  }

  @Override
  public final SignalHandler<S> signalHandler() {
    return newSignalHandlerBuilder()
        .onSignal(RecoveryCompleted.instance(), this::checkAndRecover)
        .onSignal(SnapshotCompleted.class, (state, saved) -> deleteHistory(saved))
        .onSignal(SnapshotFailed.class, (state, failed) -> fail(failed))
        .onSignal(PostStop.instance(), state -> store.monitor().ended(store.persistenceId()))
        .build();
  }

  private void checkAndRecover(S state) {
    // Pekko replays over a gap without complaint, and a voter that forgets is unsafe.
    long written = lastSequenceNumber(context);
    if (state.events() != written) {
      throw new IllegalStateException(
          "Events are missing from %s: %d were written, but its snapshot and journal hold %d"
              .formatted(store.persistenceId(), written, state.events()));
    }
    uponRecovery(state);
  }

  private void deleteHistory(SnapshotCompleted saved) {
    long sequenceNr = saved.getSnapshotMetadata().sequenceNr();
    Adapter.actorOf(
        context, HistoryCleaner.props(store, sequenceNr), HistoryCleaner.name(sequenceNr));
  }

  private void fail(SnapshotFailed failed) {
    throw new IllegalStateException(
        "Could not save a snapshot of " + store.persistenceId(), failed.getFailure());
  }

  @Override
  public final String journalPluginId() {
    return store.plugins().journal();
  }

  @Override
  public final String snapshotPluginId() {
    return store.plugins().snapshotStore();
  }

  @Override
  public final Optional<Config> journalPluginConfig() {
    return Optional.of(store.plugins().config());
  }

  @Override
  public final Optional<Config> snapshotPluginConfig() {
    return journalPluginConfig();
  }

  /** Never drop an event: the senders' windows are what bounds the stash. */
  @Override
  public final Optional<Integer> stashCapacity() {
    return Optional.of(Integer.MAX_VALUE);
  }
}
