package dev.synod.paxos;

import static dev.synod.internal.Invariant.check;

import dev.synod.internal.Encoded;
import dev.synod.paxos.Indication.Chosen;
import dev.synod.paxos.Indication.Decide;
import dev.synod.paxos.Indication.NewLeader;
import dev.synod.paxos.Indication.Recovered;
import dev.synod.paxos.LoggedEpochConsensus.Abort;
import dev.synod.paxos.LoggedEpochConsensus.Init;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;
import org.apache.pekko.persistence.typed.javadsl.CommandHandler;
import org.apache.pekko.persistence.typed.javadsl.Effect;
import org.apache.pekko.persistence.typed.javadsl.EffectBuilder;
import org.apache.pekko.persistence.typed.javadsl.EventHandler;

/** Logged leader-driven consensus: Cachin, Guerraoui and Rodrigues, Algorithms 5.10 and 5.11. */
public final class LoggedLeaderDrivenConsensus
    extends LoggedBehavior<
        LoggedLeaderDrivenConsensus.Input,
        LoggedLeaderDrivenConsensus.Advanced,
        LoggedLeaderDrivenConsensus.Stored> {

  public sealed interface Input {}

  /** ⟨ luc, Propose | v ⟩, for one slot. Slots are numbered from 1. */
  public record Propose(long slot, Value value) implements Input {}

  /** ⟨ lec, StartEpoch ⟩ */
  public record StartEpoch(Epoch epoch) implements Input {}

  /** ⟨ lep.ets, Aborted ⟩ */
  public record Aborted(long ets) implements Input {}

  /** Epoch consensus knows this slot's value. It raises these in slot order. */
  public record EpochChosen(long slot, Value value) implements Input {}

  /** ⟨ lep, Decide ⟩ for all chosen slots up to this one: their values are stored as decided. */
  public record EpochDecide(long through) implements Input {}

  /** The book's {@code retrieve(epochdecision) of instance lep.ets}. */
  public record EpochRecovered(long floor, long decided) implements Input {}

  private record StoreDue() implements Input {}

  public record Advanced(Epoch epoch, long decided) implements Encoded {}

  /** The book's (ets, ℓ, decision). The decided values themselves stay in epoch consensus. */
  public record Stored(long events, Epoch epoch, long decided) implements StoredState {}

  private final ProcessId self;
  private final Duration decisionDelay;
  private final ActorRef<LoggedEpochConsensus.Input> epochConsensus;
  private final Consumer<Indication> indications;
  private final TimerScheduler<Input> timers;

  /** The book's val, for each slot that is not chosen yet. */
  private final NavigableMap<Long, Propose> proposals = new TreeMap<>();

  /** Chosen slots whose Decide waits for the store. */
  private final Deque<Decide> unlogged = new ArrayDeque<>();

  /** The book's (newts, newℓ). */
  private Epoch next = Epoch.INITIAL;

  private boolean aborted;

  /** Whether this incarnation has initialized an instance of epoch consensus. */
  private boolean initialized;

  private long chosen;
  private long epochDecided;

  /** A decision is stored after {@code decisionDelay}, together with all those made meanwhile. */
  public static Behavior<Input> create(
      ProcessId self,
      StableStorage storage,
      Duration decisionDelay,
      ActorRef<LoggedEpochConsensus.Input> epochConsensus,
      Consumer<Indication> indications) {
    return Behaviors.setup(
        context ->
            Behaviors.withTimers(
                timers ->
                    new LoggedLeaderDrivenConsensus(
                        context,
                        timers,
                        self,
                        storage,
                        decisionDelay,
                        epochConsensus,
                        indications)));
  }

  private LoggedLeaderDrivenConsensus(
      ActorContext<Input> context,
      TimerScheduler<Input> timers,
      ProcessId self,
      StableStorage storage,
      Duration decisionDelay,
      ActorRef<LoggedEpochConsensus.Input> epochConsensus,
      Consumer<Indication> indications) {
    super(context, storage);
    this.timers = timers;
    this.self = self;
    this.decisionDelay = decisionDelay;
    this.epochConsensus = epochConsensus;
    this.indications = indications;
  }

  @Override
  public Stored emptyState() {
    return new Stored(0, Epoch.INITIAL, 0);
  }

  @Override
  public EventHandler<Stored, Advanced> eventHandler() {
    return (state, event) -> new Stored(state.events() + 1, event.epoch(), event.decided());
  }

  @Override
  public CommandHandler<Input, Advanced, Stored> commandHandler() {
    return newCommandHandlerBuilder()
        .forAnyState()
        .onCommand(Propose.class, this::uponPropose)
        .onCommand(EpochChosen.class, this::uponEpochChosen)
        .onCommand(EpochDecide.class, this::uponEpochDecide)
        .onCommand(StartEpoch.class, this::uponStartEpoch)
        .onCommand(Aborted.class, this::uponAborted)
        .onCommand(EpochRecovered.class, this::uponEpochRecovered)
        .onCommand(StoreDue.class, (state, due) -> storeDecisions(state))
        .build();
  }

  /**
   * ⟨ luc, Init ⟩ and ⟨ luc, Recovery ⟩. What the book retrieves from the two other modules, they
   * raise themselves as they recover: StartEpoch, and EpochRecovered. No instance runs before that
   * StartEpoch, so a process whose epoch change has not been started takes no part in any epoch.
   */
  @Override
  protected void uponRecovery(Stored state) {
    next = state.epoch();
  }

  /** The rest of ⟨ luc, Recovery ⟩: retrieve(epochdecision) of instance lep.ets. */
  private Effect<Advanced, Stored> uponEpochRecovered(Stored state, EpochRecovered recovered) {
    if (recovered.decided() < state.decided()) {
      throw new IllegalStateException(
          "Events are missing: slot %d was decided, but values are stored only up to slot %d"
              .formatted(state.decided(), recovered.decided()));
    }
    raiseDecide(state);
    epochDecided = recovered.decided();
    return storeDecisions(state)
        .thenRun(() -> indications.accept(new Recovered(recovered.floor())));
  }

  /** ⟨ luc, Propose | v ⟩ */
  private Effect<Advanced, Stored> uponPropose(Stored state, Propose proposal) {
    if (proposal.slot() > chosen && proposals.putIfAbsent(proposal.slot(), proposal) == null) {
      proposeIfLeader(state.epoch(), proposal);
    }
    return Effect().none();
  }

  /** ⟨ lec, StartEpoch | startts, start ⟩ */
  private Effect<Advanced, Stored> uponStartEpoch(Stored state, StartEpoch start) {
    if (start.epoch().isAfter(next)) {
      next = start.epoch();
      abortIfSuperseded(state.epoch());
    } else if (start.epoch().equals(state.epoch()) && !initialized && !aborted) {
      initialize(state.epoch());
    }
    return Effect().none();
  }

  /** upon (ets, ℓ) ≠ (newts, newℓ) ∧ aborted = FALSE */
  private void abortIfSuperseded(Epoch current) {
    if (!current.equals(next) && !aborted) {
      aborted = true;
      epochConsensus.tell(new Abort(current.timestamp()));
    }
  }

  /** ⟨ lep.ts, Aborted | state ⟩ such that ts = ets */
  private Effect<Advanced, Stored> uponAborted(Stored state, Aborted message) {
    if (!aborted || message.ets() != state.epoch().timestamp()) {
      return Effect().none();
    }
    check(next.isAfter(state.epoch()), "an instance is aborted only for a later one");
    return store(new Advanced(next, state.decided()))
        .thenRun(
            (Stored stored) -> {
              aborted = false;
              initialize(stored.epoch());
            });
  }

  private void initialize(Epoch epoch) {
    if (epoch.isAfter(Epoch.INITIAL)) {
      initialized = true;
      indications.accept(new NewLeader(epoch));
      epochConsensus.tell(new Init(epoch));
      proposals.values().forEach(proposal -> proposeIfLeader(epoch, proposal));
    }
  }

  /** upon ℓ = self ∧ val ≠ ⊥ ∧ proposed = FALSE. It is called once for each slot and epoch. */
  private void proposeIfLeader(Epoch epoch, Propose proposal) {
    if (epoch.leader().equals(self) && initialized && !aborted) {
      epochConsensus.tell(
          new LoggedEpochConsensus.Propose(epoch.timestamp(), proposal.slot(), proposal.value()));
    }
  }

  /** Not in the book: the value is safe once a majority has it, whatever this process stores. */
  private Effect<Advanced, Stored> uponEpochChosen(EpochChosen message) {
    if (message.slot() > chosen) {
      chosen = message.slot();
      proposals.headMap(chosen, true).clear();
      unlogged.add(new Decide(chosen, message.value()));
      indications.accept(new Chosen(chosen, message.value()));
    }
    return Effect().none();
  }

  /** ⟨ lep.ts, Decide ⟩. It needs no test of ts, since every epoch decides the same. */
  private Effect<Advanced, Stored> uponEpochDecide(Stored state, EpochDecide decide) {
    epochDecided = Math.max(epochDecided, decide.through());
    if (decisionDelay.isZero()) {
      return storeDecisions(state);
    }
    if (!timers.isTimerActive(new StoreDue())) {
      timers.startSingleTimer(new StoreDue(), decisionDelay);
    }
    return Effect().none();
  }

  /** store(decision), and only then ⟨ luc, Decide ⟩. */
  private EffectBuilder<Advanced, Stored> storeDecisions(Stored state) {
    return epochDecided <= state.decided()
        ? Effect().none()
        : store(new Advanced(state.epoch(), epochDecided)).thenRun(this::raiseDecide);
  }

  private void raiseDecide(Stored stored) {
    while (!unlogged.isEmpty() && unlogged.getFirst().slot() <= stored.decided()) {
      indications.accept(unlogged.removeFirst());
    }
  }
}
