package dev.synod.paxos;

import dev.synod.internal.storage.LoggedBehavior;
import dev.synod.internal.storage.Store;
import dev.synod.paxos.AcceptorEvent.Accepted;
import dev.synod.paxos.AcceptorEvent.Compacted;
import dev.synod.paxos.AcceptorEvent.Entered;
import dev.synod.paxos.CatchUpMessage.Ask;
import dev.synod.paxos.CatchUpMessage.Forgotten;
import dev.synod.paxos.CatchUpMessage.Learn;
import dev.synod.paxos.CatchUpMessage.Progress;
import dev.synod.paxos.EpochMessage.Accept;
import dev.synod.paxos.EpochMessage.Decided;
import dev.synod.paxos.EpochMessage.Poll;
import dev.synod.paxos.EpochMessage.Read;
import dev.synod.paxos.EpochMessage.State;
import dev.synod.paxos.EpochMessage.Vouch;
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
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;
import org.apache.pekko.persistence.typed.javadsl.CommandHandler;
import org.apache.pekko.persistence.typed.javadsl.Effect;
import org.apache.pekko.persistence.typed.javadsl.EventHandler;
import org.jspecify.annotations.Nullable;

/**
 * Logged read/write epoch consensus: Cachin, Guerraoui and Rodrigues, Algorithm 5.9.
 *
 * <p>One actor, with one persistence id, plays each epoch's instance in turn. The clauses marked
 * "only leader ℓ" are in {@link ReadPhase} and {@link WritePhase}.
 */
public final class LoggedEpochConsensus
    extends LoggedBehavior<LoggedEpochConsensus.Input, AcceptorEvent, AcceptorState> {
  private static final Duration DECIDED_DELAY = Duration.ofMillis(20);
  private static final long HALTED = -1;

  public sealed interface Input extends Event
      permits Init,
          Propose,
          Abort,
          Confirm,
          Compact,
          EpochMessage,
          CatchUpMessage,
          Flush,
          AnnounceDue,
          ProgressDue,
          AskTimedOut {}

  public record Init(Epoch epoch) implements Input {}

  /** {@code urgent} says that another process waits for this slot's DECIDED. */
  public record Propose(long ets, long slot, Value value, boolean urgent) implements Input {}

  public record Abort(long ets) implements Input {}

  /** Asks the leader for a {@link Notice.Confirmed}. */
  public record Confirm(long round) implements Input {}

  /** A durable machine snapshot covers the slots up to this one, and ends in this configuration. */
  public record Compact(long slot, Configuration configuration) implements Input {}

  private record Flush() implements Input {}

  private record AnnounceDue() implements Input {}

  private record ProgressDue() implements Input {}

  record AskTimedOut() implements Input {}

  private final Wiring wiring;
  private final Configuration firstConfiguration;
  private final ActorRef<Input> mailbox;
  private final TimerScheduler<Input> timers;
  private final CatchUp catchUp;

  /** The epoch whose instance is running. */
  private long ets = HALTED;

  /** The WRITEs that will share the next store. */
  private final NavigableMap<Long, AcceptedValue> unstored = new TreeMap<>();

  /** The highest DECIDED of this epoch. */
  private long announced;

  /** The stored values are the decided ones up to here. The durable watermark follows behind. */
  private long chosen;

  private long reportedDecided;
  private Configuration configuration;
  private @Nullable Read earlyRead;
  private @Nullable ReadPhase reading;
  private @Nullable WritePhase writing;

  public static Behavior<Input> create(Wiring wiring, Configuration first, Store store) {
    return Behaviors.setup(
        context ->
            Behaviors.withTimers(
                timers -> new LoggedEpochConsensus(context, timers, wiring, first, store)));
  }

  private LoggedEpochConsensus(
      ActorContext<Input> context,
      TimerScheduler<Input> timers,
      Wiring wiring,
      Configuration first,
      Store store) {
    super(context, store);
    this.wiring = wiring;
    this.timers = timers;
    firstConfiguration = first;
    configuration = first;
    mailbox = context.getSelf();
    catchUp = new CatchUp(wiring, timers);
  }

  @Override
  public AcceptorState emptyState() {
    return AcceptorState.empty(firstConfiguration);
  }

  @Override
  public EventHandler<AcceptorState, AcceptorEvent> eventHandler() {
    return newEventHandlerBuilder()
        .forAnyState()
        .onEvent(Accepted.class, (state, event) -> state.after(event))
        .onEvent(Entered.class, (state, event) -> state.after(event))
        .onEvent(Compacted.class, (state, event) -> state.after(event))
        .build();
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
        .onCommand(Write.class, this::uponWrite)
        .onCommand(Flush.class, this::uponFlush)
        .onCommand(Accept.class, accept -> ifWriting(w -> w.uponAccept(accept)))
        .onCommand(Propose.class, this::uponPropose)
        .onCommand(Decided.class, this::uponDecided)
        .onCommand(Init.class, this::uponInit)
        .onCommand(Read.class, this::uponRead)
        .onCommand(State.class, this::uponState)
        .onCommand(Abort.class, this::uponAbort)
        .onCommand(Confirm.class, request -> ifWriting(w -> w.uponConfirm(request.round())))
        .onCommand(Poll.class, this::uponPoll)
        .onCommand(Vouch.class, vouch -> ifWriting(w -> w.uponVouch(vouch)))
        .onCommand(AnnounceDue.class, () -> ifWriting(WritePhase::announce))
        .onCommand(Compact.class, this::uponCompact)
        .onCommand(ProgressDue.class, this::uponProgressDue)
        .onCommand(Progress.class, this::uponProgress)
        .onCommand(Ask.class, this::uponAsk)
        .onCommand(Learn.class, this::uponLearn)
        .onCommand(Forgotten.class, this::uponForgotten)
        .onCommand(AskTimedOut.class, () -> Effect().none())
        .build();
  }

  @Override
  protected void uponRecovery(AcceptorState state) {
    configuration = state.configuration();
    wiring.notices().tell(new Notice.Configured(configuration));
    raiseChosen(state, state.decided());
    reportedDecided = state.decided();
    wiring.consensus().tell(new EpochRecovered(state.floor(), state.decided()));
    timers.startTimerWithFixedDelay(new ProgressDue(), wiring.tuning().progressInterval());
  }

  private Effect<AcceptorEvent, AcceptorState> uponInit(AcceptorState state, Init init) {
    Epoch epoch = init.epoch();
    if (epoch.isAfter(state.epoch())) {
      return storeThen(new Entered(epoch, chosen), stored -> start(stored, true));
    }
    if (epoch.equals(state.epoch()) && ets == HALTED) {
      // Entered before a crash. Leading it again could put a second value in one of its slots.
      start(state, false);
    }
    return Effect().none();
  }

  private void start(AcceptorState state, boolean mayLead) {
    halt();
    Epoch epoch = state.epoch();
    if (!configuration.owns(epoch.timestamp()) || !configuration.contains(wiring.self())) {
      return;
    }
    ets = epoch.timestamp();
    if (mayLead && epoch.leader().equals(wiring.self())) {
      reading = new ReadPhase(wiring, configuration, ets, state.decided());
    }
    if (earlyRead != null && earlyRead.ets() == ets) {
      mailbox.tell(earlyRead);
    }
  }

  private Effect<AcceptorEvent, AcceptorState> uponOtherEpoch(Input message) {
    // READ often overtakes the stores that enter its epoch, and its repeat would be slow to come.
    if (message instanceof Read read && (earlyRead == null || read.ets() > earlyRead.ets())) {
      earlyRead = read;
    }
    return Effect().none();
  }

  private Effect<AcceptorEvent, AcceptorState> uponPropose(Propose proposal) {
    if (proposal.ets() == ets && reading != null) {
      reading.uponPropose(proposal.slot(), proposal.value());
    } else if (proposal.ets() == ets && writing != null) {
      writing.uponPropose(proposal.slot(), proposal.value(), proposal.urgent());
    }
    return Effect().none();
  }

  private Effect<AcceptorEvent, AcceptorState> uponRead(AcceptorState state, Read read) {
    Slots asked = state.slots().above(Math.max(read.from() - 1, state.decided()));
    List<AcceptedValue> page = asked.page(wiring.tuning().maxBatchBytes());
    boolean more = !page.isEmpty() && !asked.above(page.get(page.size() - 1).slot()).isEmpty();
    var reply = new State(wiring.self(), ets, read.from(), state.decided(), page, more);
    wiring.links().sendOnce(read.sender(), reply);
    return Effect().none();
  }

  private Effect<AcceptorEvent, AcceptorState> uponState(AcceptorState state, State message) {
    if (reading != null) {
      reading.uponState(message);
      if (message.decided() > chosen) {
        catchUp.ask(message.sender(), chosen);
      }
      writeIfRead(state);
    }
    return Effect().none();
  }

  private void writeIfRead(AcceptorState state) {
    long decided = state.decided();
    if (reading != null && reading.hasMajority(decided)) {
      reading.stop();
      writing =
          new WritePhase(
              wiring,
              configuration,
              ets,
              () -> startUnlessActive(new AnnounceDue(), DECIDED_DELAY));
      writing.start(decided, reading.valuesAbove(decided));
      reading = null;
    }
  }

  private Effect<AcceptorEvent, AcceptorState> uponWrite(AcceptorState state, Write write) {
    if (write.slot() <= state.decided() || state.slots().holds(write.slot(), ets)) {
      wiring
          .links()
          .sendOnce(write.sender(), new Accept(wiring.self(), ets, List.of(write.slot())));
    } else {
      if (unstored.isEmpty()) {
        // Queued behind the WRITEs that have already arrived, so that they share one sync.
        mailbox.tell(new Flush());
      }
      unstored.put(write.slot(), new AcceptedValue(write.slot(), ets, write.value()));
    }
    return learnDecided(state, write.decided());
  }

  private Effect<AcceptorEvent, AcceptorState> uponFlush(AcceptorState state, Flush flush) {
    if (unstored.isEmpty() && chosen == state.decided()) {
      return Effect().none();
    }
    var accept = new Accept(wiring.self(), ets, List.copyOf(unstored.keySet()));
    var entries = List.copyOf(unstored.tailMap(state.decided(), false).values());
    unstored.clear();
    return storeThen(
        new Accepted(entries, chosen),
        stored -> {
          if (!accept.slots().isEmpty()) {
            wiring.links().sendOnce(stored.epoch().leader(), accept);
          }
        });
  }

  private Effect<AcceptorEvent, AcceptorState> uponDecided(AcceptorState state, Decided decided) {
    return learnDecided(state, decided.through());
  }

  private Effect<AcceptorEvent, AcceptorState> uponPoll(AcceptorState state, Poll poll) {
    wiring.links().sendOnce(poll.sender(), new Vouch(wiring.self(), ets, poll.round()));
    return learnDecided(state, poll.decided());
  }

  private Effect<AcceptorEvent, AcceptorState> learnDecided(AcceptorState state, long through) {
    announced = Math.max(announced, through);
    markChosen(state);
    if (chosen < announced && !unstored.containsKey(chosen + 1)) {
      catchUp.ask(state.epoch().leader(), chosen);
    }
    return Effect().none();
  }

  /** DECIDED speaks of this epoch's values only: a slot may still hold an older one that lost. */
  private void markChosen(AcceptorState state) {
    long through = chosen;
    while (through < announced && state.slots().holds(through + 1, ets)) {
      through++;
    }
    if (through == chosen) {
      return;
    }
    raiseChosen(state, through);
    if (wiring.decisionDelay().isZero() || state.slots().valueOf(through).next().isPresent()) {
      mailbox.tell(new Flush());
    } else {
      startUnlessActive(new Flush(), wiring.decisionDelay());
    }
  }

  private void raiseChosen(AcceptorState state, long through) {
    chosen = Math.max(chosen, state.floor());
    while (chosen < through) {
      chosen++;
      wiring.consensus().tell(new EpochChosen(chosen, state.slots().valueOf(chosen)));
    }
  }

  /** The state that the book hands up stays where it is, in this actor's store. */
  private Effect<AcceptorEvent, AcceptorState> uponAbort(Abort abort) {
    if (abort.ets() == ets) {
      halt();
    }
    wiring.consensus().tell(new Aborted(abort.ets()));
    return Effect().none();
  }

  private void halt() {
    if (reading != null) {
      reading.stop();
    }
    if (writing != null) {
      writing.stop();
    }
    reading = null;
    writing = null;
    ets = HALTED;
    announced = 0;
    unstored.clear();
  }

  private Effect<AcceptorEvent, AcceptorState> uponCompact(AcceptorState state, Compact compact) {
    return compact.slot() <= state.floor()
        ? Effect().none()
        : storeThen(new Compacted(compact.slot(), compact.configuration(), chosen), stored -> {});
  }

  private Effect<AcceptorEvent, AcceptorState> uponProgressDue() {
    catchUp.compareProgress(chosen);
    return Effect().none();
  }

  private Effect<AcceptorEvent, AcceptorState> uponProgress(Progress progress) {
    catchUp.uponProgress(progress, chosen);
    return ifWriting(leader -> leader.reached(progress.sender(), progress.decided()));
  }

  private Effect<AcceptorEvent, AcceptorState> uponAsk(AcceptorState state, Ask ask) {
    catchUp.answer(ask, state, chosen);
    return ifWriting(leader -> leader.reached(ask.sender(), ask.after()));
  }

  private Effect<AcceptorEvent, AcceptorState> uponLearn(Learn learn) {
    List<AcceptedValue> news = catchUp.news(learn, chosen);
    if (news.isEmpty()) {
      catchUp.acknowledge(learn, chosen);
      return Effect().none();
    }
    return storeThen(
        new Accepted(news, chosen + news.size()), stored -> catchUp.acknowledge(learn, chosen));
  }

  private Effect<AcceptorEvent, AcceptorState> uponForgotten(Forgotten forgotten) {
    if (forgotten.floor() > chosen) {
      wiring.notices().tell(new Notice.Behind(forgotten.sender(), chosen));
    }
    return Effect().none();
  }

  /** Any store may move the watermark, so each is followed by the book's Decide if it did. */
  private Effect<AcceptorEvent, AcceptorState> storeThen(
      AcceptorEvent event, Consumer<AcceptorState> owed) {
    return store(event)
        .thenRun(
            (AcceptorState stored) -> {
              raiseChosen(stored, stored.decided());
              if (stored.decided() > reportedDecided) {
                reportedDecided = stored.decided();
                wiring.consensus().tell(new EpochDecide(stored.decided()));
              }
              if (!stored.configuration().equals(configuration)) {
                halt();
                configuration = stored.configuration();
                wiring.notices().tell(new Notice.Configured(configuration));
              }
              markChosen(stored);
              owed.accept(stored);
              writeIfRead(stored);
            });
  }

  private Effect<AcceptorEvent, AcceptorState> ifWriting(Consumer<WritePhase> clause) {
    if (writing != null) {
      clause.accept(writing);
    }
    return Effect().none();
  }

  private void startUnlessActive(Input timeout, Duration delay) {
    if (!timers.isTimerActive(timeout)) {
      timers.startSingleTimer(timeout, delay);
    }
  }
}
