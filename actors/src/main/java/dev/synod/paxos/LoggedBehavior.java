package dev.synod.paxos;

import com.typesafe.config.Config;
import dev.synod.internal.MissingDataException;
import java.util.Optional;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.persistence.typed.PersistenceId;
import org.apache.pekko.persistence.typed.RecoveryCompleted;
import org.apache.pekko.persistence.typed.SnapshotCompleted;
import org.apache.pekko.persistence.typed.SnapshotFailed;
import org.apache.pekko.persistence.typed.javadsl.Effect;
import org.apache.pekko.persistence.typed.javadsl.EffectBuilder;
import org.apache.pekko.persistence.typed.javadsl.EventSourcedBehavior;
import org.apache.pekko.persistence.typed.javadsl.SignalHandler;

/**
 * An actor with the book's {@code store} and {@code retrieve}. It snapshots, and refuses to run on
 * a history with events missing.
 */
public abstract class LoggedBehavior<C, E, S extends StoredState>
    extends EventSourcedBehavior<C, E, S> {
  private static final int EVENTS_PER_SNAPSHOT = 128;

  private final ActorContext<C> context;
  private final StableStorage storage;
  private boolean recovered;

  protected LoggedBehavior(ActorContext<C> context, StableStorage storage) {
    super(PersistenceId.ofUniqueId(storage.persistenceId()));
    this.context = context;
    this.storage = storage;
  }

  /** The book's Init and Recovery: a first start recovers the empty state. */
  protected abstract void uponRecovery(S state);

  /** The book's {@code store}. Whatever depends on the write goes in {@code thenRun}. */
  protected final EffectBuilder<E, S> store(E event) {
    storage.storing();
    return Effect().persist(event).thenRun(storage::stored);
  }

  /** For a clause that stores nothing. */
  protected final Effect<E, S> run(Runnable clause) {
    clause.run();
    return Effect().none();
  }

  /** For an event handler that checks invariants, which a gap in the history would break first. */
  protected final S withoutGap(S before) {
    // Only in a replay is Pekko's number always that of the event in hand.
    long preceding = recovered ? before.events() : lastSequenceNumber(context) - 1;
    if (before.events() != preceding) {
      throw new MissingDataException(
          "Events are missing from %s: its snapshot and journal hold %d of the first %d"
              .formatted(storage.persistenceId(), before.events(), preceding));
    }
    return before;
  }

  @Override
  public boolean shouldSnapshot(S state, E event, long sequenceNr) {
    return sequenceNr % EVENTS_PER_SNAPSHOT == 0;
  }

  @Override
  public final SignalHandler<S> signalHandler() {
    return newSignalHandlerBuilder()
        .onSignal(RecoveryCompleted.instance(), this::checkAndRecover)
        .onSignal(
            SnapshotCompleted.class,
            (state, saved) ->
                storage.snapshotted(context, saved.getSnapshotMetadata().sequenceNr()))
        .onSignal(SnapshotFailed.class, (state, failed) -> fail(failed))
        .onSignal(PostStop.instance(), state -> storage.closed())
        .build();
  }

  private void checkAndRecover(S state) {
    // Pekko replays over a gap without complaint, and a voter that forgets is unsafe.
    long written = lastSequenceNumber(context);
    if (state.events() != written) {
      throw new MissingDataException(
          "Events are missing from %s: %d were written, but its snapshot and journal hold %d"
              .formatted(storage.persistenceId(), written, state.events()));
    }
    recovered = true;
    uponRecovery(state);
  }

  private void fail(SnapshotFailed failed) {
    throw new IllegalStateException(
        "Could not save a snapshot of " + storage.persistenceId(), failed.getFailure());
  }

  @Override
  public final String journalPluginId() {
    return storage.journalPluginId();
  }

  @Override
  public final String snapshotPluginId() {
    return storage.snapshotPluginId();
  }

  @Override
  public final Optional<Config> journalPluginConfig() {
    return Optional.of(storage.pluginConfig());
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
