package dev.synod.paxos;

import static dev.synod.internal.Invariant.check;

import dev.synod.paxos.AcceptorEvent.Accepted;
import dev.synod.paxos.AcceptorEvent.Compacted;
import dev.synod.paxos.AcceptorEvent.Entered;
import dev.synod.paxos.EpochMessage.Accept;
import dev.synod.paxos.EpochMessage.Decided;
import dev.synod.paxos.EpochMessage.Read;
import dev.synod.paxos.EpochMessage.State;
import dev.synod.paxos.EpochMessage.Write;
import dev.synod.paxos.LoggedLeaderDrivenConsensus.Aborted;
import dev.synod.paxos.LoggedLeaderDrivenConsensus.EpochChosen;
import dev.synod.paxos.LoggedLeaderDrivenConsensus.EpochDecide;
import dev.synod.paxos.LoggedLeaderDrivenConsensus.EpochRecovered;
import java.time.Duration;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;
import org.apache.pekko.persistence.typed.javadsl.CommandHandler;
import org.apache.pekko.persistence.typed.javadsl.Effect;
import org.apache.pekko.persistence.typed.javadsl.EffectBuilder;
import org.apache.pekko.persistence.typed.javadsl.EventHandler;
import org.jspecify.annotations.Nullable;

/**
 * Logged read/write epoch consensus: Cachin, Guerraoui and Rodrigues, Algorithm 5.9.
 *
 * <p>One actor, with one persistence id, plays each epoch's instance in turn, for all slots. The
 * clauses marked "only leader ℓ" are in {@code EpochLeader}.
 */
public final class LoggedEpochConsensus
    extends LoggedBehavior<LoggedEpochConsensus.Input, AcceptorEvent, AcceptorState> {
  private static final long HALTED = -1;

  public sealed interface Input
      permits Init, Propose, Abort, EpochMessage, Learn, Compact, StoreAccepted, StoreDecision {}

  /** ⟨ lep, Init | state ⟩. The state is already here, from the instance before. */
  public record Init(Epoch epoch) implements Input {}

  public record Propose(long ets, long slot, Value value) implements Input {}

  public record Abort(long ets) implements Input {}

  /**
   * [DECIDED, v] with its values, for the slots that follow {@code after}. It holds in every epoch.
   *
   * @param decided how far the sender has come
   */
  public record Learn(ProcessId sender, long after, List<Value> values, long decided)
      implements Input, Message {}

  /** A durable machine snapshot covers the slots up to this one, and ends in this configuration. */
  public record Compact(long slot, Configuration configuration) implements Input {}

  private record StoreAccepted() implements Input {}

  private record StoreDecision() implements Input {}

  /**
   * What all instances on one process have in common.
   *
   * @param first the voters of the first slot
   * @param decisionDelay how long the record of a decision may wait for a store to ride along with
   * @param pageBytes the most that one STATE carries
   * @param acting whose answers a leader needs, in a configuration. Any quorum of theirs must meet
   *     every other that there has been in it.
   */
  public record Settings(
      ProcessId self,
      Configuration first,
      Duration decisionDelay,
      int pageBytes,
      UnaryOperator<Configuration> acting) {
    /** A leader needs a majority. */
    public Settings(ProcessId self, Configuration first, Duration decisionDelay, int pageBytes) {
      this(self, first, decisionDelay, pageBytes, UnaryOperator.identity());
    }
  }

  private final Settings settings;
  private final Links links;
  private final ActorRef<LoggedLeaderDrivenConsensus.Input> consensus;
  private final Consumer<Notice> notices;
  private final ActorRef<Input> mailbox;
  private final TimerScheduler<Input> timers;

  /** The WRITEs that will share the next store. */
  private final NavigableMap<Long, AcceptedValue> unstored = new TreeMap<>();

  private long ets = HALTED;
  private @Nullable EpochLeader leader;
  private @Nullable Read earlyRead;

  /** The highest DECIDED of this epoch. */
  private long announced;

  /** The stored values are the decided ones up to here. The stored epochdecision follows behind. */
  private long chosen;

  public static Behavior<Input> create(
      Settings settings,
      StableStorage storage,
      Links links,
      ActorRef<LoggedLeaderDrivenConsensus.Input> consensus,
      Consumer<Notice> notices) {
    return Behaviors.setup(
        context ->
            Behaviors.withTimers(
                timers ->
                    new LoggedEpochConsensus(
                        context, timers, settings, storage, links, consensus, notices)));
  }

  private LoggedEpochConsensus(
      ActorContext<Input> context,
      TimerScheduler<Input> timers,
      Settings settings,
      StableStorage storage,
      Links links,
      ActorRef<LoggedLeaderDrivenConsensus.Input> consensus,
      Consumer<Notice> notices) {
    super(context, storage);
    this.timers = timers;
    this.settings = settings;
    this.links = links;
    this.consensus = consensus;
    this.notices = notices;
    mailbox = context.getSelf();
  }

  @Override
  public AcceptorState emptyState() {
    return AcceptorState.empty(settings.first());
  }

  @Override
  public EventHandler<AcceptorState, AcceptorEvent> eventHandler() {
    return (state, event) -> withoutGap(state).after(event);
  }

  /** A snapshot rewrites every slot held, so under load it waits until they have been dropped. */
  @Override
  public boolean shouldSnapshot(AcceptorState state, AcceptorEvent event, long sequenceNr) {
    return event instanceof Compacted
        || (event instanceof Entered && super.shouldSnapshot(state, event, sequenceNr));
  }

  @Override
  public CommandHandler<Input, AcceptorEvent, AcceptorState> commandHandler() {
    return newCommandHandlerBuilder()
        .forAnyState()
        .onCommand(input -> input instanceof EpochMessage m && m.ets() != ets, this::uponOtherEpoch)
        .onCommand(Init.class, this::uponInit)
        .onCommand(Propose.class, p -> ifLeading(p.ets(), l -> l.uponPropose(p.slot(), p.value())))
        .onCommand(Read.class, this::uponRead)
        .onCommand(State.class, page -> ifLeading(page.ets(), l -> l.uponState(page)))
        .onCommand(Write.class, this::uponWrite)
        .onCommand(StoreAccepted.class, (state, due) -> storeAccepted(state))
        .onCommand(Accept.class, accept -> ifLeading(accept.ets(), l -> l.uponAccept(accept)))
        .onCommand(
            Decided.class, (state, decided) -> run(() -> uponDecided(state, decided.through())))
        .onCommand(StoreDecision.class, (state, due) -> storeDecision(state))
        .onCommand(Abort.class, this::uponAbort)
        .onCommand(Learn.class, this::uponLearn)
        .onCommand(Compact.class, this::uponCompact)
        .build();
  }

  /** ⟨ lep, Init | state ⟩. The promise to the new epoch is one write, which keeps all values. */
  private Effect<AcceptorEvent, AcceptorState> uponInit(AcceptorState state, Init init) {
    if (init.epoch().isAfter(state.epoch())) {
      halt();
      return store(state, new Entered(init.epoch(), chosen))
          .thenRun((AcceptorState stored) -> start(stored, true));
    }
    if (init.epoch().equals(state.epoch()) && ets == HALTED) {
      // Entered before a crash. Leading it again could put a second value in one of its slots.
      start(state, false);
    }
    return Effect().none();
  }

  /** ⟨ lep, Recovery ⟩. No instance runs until the layer above says which. */
  @Override
  protected void uponRecovery(AcceptorState state) {
    notices.accept(new Notice.Configured(state.configuration()));
    notices.accept(new Notice.Retrieved(Math.max(state.decided(), state.slots().last())));
    raiseChosen(state, state.decided());
    consensus.tell(new EpochRecovered(state.floor(), state.decided()));
  }

  /** ⟨ sbeb, Deliver | ℓ, [READ] ⟩ */
  private Effect<AcceptorEvent, AcceptorState> uponRead(AcceptorState state, Read read) {
    check(state.epoch().timestamp() == ets, "the promise is stored before STATE is sent");
    Slots asked = state.slots().above(Math.max(read.from() - 1, state.decided()));
    List<AcceptedValue> page = asked.page(settings.pageBytes());
    boolean more = !page.isEmpty() && !asked.above(page.get(page.size() - 1).slot()).isEmpty();
    links.reply(
        read.sender(), new State(settings.self(), ets, read.from(), state.decided(), page, more));
    return Effect().none();
  }

  /** ⟨ sbeb, Deliver | ℓ, [WRITE, v] ⟩. Its store, and the ACCEPT, follow in the next method. */
  private Effect<AcceptorEvent, AcceptorState> uponWrite(AcceptorState state, Write write) {
    if (write.slot() <= state.decided() || state.slots().holds(write.slot(), ets)) {
      // A repeat needs no store. Nor does a decided slot: if a later epoch decided it, that epoch
      // read a majority, which meets the writer's in a process that did store this very value.
      links.reply(write.sender(), new Accept(settings.self(), ets, List.of(write.slot())));
    } else {
      if (unstored.isEmpty()) {
        // Queued behind the WRITEs that have already arrived, so that they share one sync.
        mailbox.tell(new StoreAccepted());
      }
      unstored.put(write.slot(), new AcceptedValue(write.slot(), ets, write.value()));
    }
    return run(() -> uponDecided(state, write.decided()));
  }

  /** store(valts, val), and only then ACCEPT: a later leader's READ must find the value. */
  private Effect<AcceptorEvent, AcceptorState> storeAccepted(AcceptorState state) {
    if (unstored.isEmpty()) {
      return storeDecision(state);
    }
    check(state.epoch().timestamp() == ets, "nothing is accepted after a later promise");
    var accept = new Accept(settings.self(), ets, List.copyOf(unstored.keySet()));
    var values = List.copyOf(unstored.tailMap(state.decided(), false).values());
    unstored.clear();
    return store(state, new Accepted(values, chosen))
        .thenRun(() -> links.reply(state.epoch().leader(), accept));
  }

  /**
   * ⟨ sbeb, Deliver | ℓ, [DECIDED, v] ⟩. It speaks of this epoch's values only: a slot may still
   * hold an older one, which lost. Its store, and the Decide, follow in the next method.
   */
  private void uponDecided(AcceptorState state, long through) {
    announced = Math.max(announced, through);
    long last = chosen;
    while (last < announced && state.slots().holds(last + 1, ets)) {
      last++;
    }
    if (last > chosen) {
      raiseChosen(state, last);
      if (settings.decisionDelay().isZero() || state.slots().valueOf(last).next().isPresent()) {
        mailbox.tell(new StoreDecision());
      } else if (!timers.isTimerActive(new StoreDecision())) {
        timers.startSingleTimer(new StoreDecision(), settings.decisionDelay());
      }
    }
    if (chosen < announced && !unstored.containsKey(chosen + 1)) {
      notices.accept(new Notice.Missing(state.epoch().leader(), chosen));
    }
  }

  /** store(epochdecision), unless the store of a WRITE is due, which takes it along. */
  private Effect<AcceptorEvent, AcceptorState> storeDecision(AcceptorState state) {
    return chosen == state.decided() || !unstored.isEmpty()
        ? Effect().none()
        : store(state, new Accepted(List.of(), chosen));
  }

  /** ⟨ lep, Abort ⟩. The state that the book hands up stays where it is, in this actor's store. */
  private Effect<AcceptorEvent, AcceptorState> uponAbort(Abort abort) {
    if (abort.ets() == ets) {
      halt();
    }
    consensus.tell(new Aborted(abort.ets()));
    return Effect().none();
  }

  private Effect<AcceptorEvent, AcceptorState> uponOtherEpoch(Input message) {
    // READ often overtakes the stores that enter its epoch, and its repeat would be slow to come.
    if (message instanceof Read read && (earlyRead == null || read.ets() > earlyRead.ets())) {
      earlyRead = read;
    }
    return Effect().none();
  }

  /** Stores the values that continue this process's own run of decisions. */
  private Effect<AcceptorEvent, AcceptorState> uponLearn(AcceptorState state, Learn learn) {
    List<AcceptedValue> news = AcceptedValue.learned(learn.after(), learn.values(), chosen);
    EffectBuilder<AcceptorEvent, AcceptorState> stored =
        news.isEmpty() ? Effect().none() : store(state, new Accepted(news, chosen + news.size()));
    return stored.thenRun(
        () -> {
          notices.accept(new Notice.Learned(learn.sender(), chosen));
          if (learn.decided() > chosen) {
            notices.accept(new Notice.Missing(learn.sender(), chosen));
          }
        });
  }

  private Effect<AcceptorEvent, AcceptorState> uponCompact(AcceptorState state, Compact compact) {
    return compact.slot() <= state.floor()
        ? Effect().none()
        : store(state, new Compacted(compact.slot(), compact.configuration(), chosen));
  }

  /** Every event takes epochdecision along, so any store may be followed by ⟨ lep, Decide ⟩. */
  private EffectBuilder<AcceptorEvent, AcceptorState> store(
      AcceptorState before, AcceptorEvent event) {
    return store(event)
        .thenRun(
            (AcceptorState stored) -> {
              if (stored.decided() > before.decided()) {
                decide(before, stored);
              }
              // DECIDED may have overtaken what has just been stored.
              uponDecided(stored, announced);
            });
  }

  /** trigger ⟨ lep, Decide ⟩. A stop marker among the decisions ends this instance. */
  private void decide(AcceptorState before, AcceptorState stored) {
    raiseChosen(stored, stored.decided());
    consensus.tell(new EpochDecide(stored.decided()));
    if (!stored.configuration().equals(before.configuration())) {
      halt();
      notices.accept(new Notice.Configured(stored.configuration()));
    }
    if (leader != null) {
      leader.countStates(stored.decided());
    }
  }

  private void raiseChosen(AcceptorState state, long through) {
    chosen = Math.max(chosen, state.floor());
    while (chosen < through) {
      chosen++;
      consensus.tell(new EpochChosen(chosen, state.slots().valueOf(chosen)));
    }
  }

  private void start(AcceptorState state, boolean mayLead) {
    Epoch epoch = state.epoch();
    if (!state.configuration().owns(epoch.timestamp())
        || !state.configuration().contains(settings.self())) {
      return;
    }
    ets = epoch.timestamp();
    notices.accept(new Notice.Running(ets));
    if (mayLead && epoch.leader().equals(settings.self())) {
      leader = new EpochLeader(settings, state, links, notices);
    }
    if (earlyRead != null && earlyRead.ets() == ets) {
      mailbox.tell(earlyRead);
    }
  }

  private void halt() {
    if (ets != HALTED) {
      links.stopAll();
    }
    ets = HALTED;
    leader = null;
    announced = 0;
    unstored.clear();
  }

  private Effect<AcceptorEvent, AcceptorState> ifLeading(long epoch, Consumer<EpochLeader> clause) {
    if (leader != null && epoch == ets) {
      clause.accept(leader);
    }
    return Effect().none();
  }
}
