package dev.synod.paxos;

import static dev.synod.internal.Invariant.check;

import dev.synod.internal.Encoded;
import dev.synod.paxos.LoggedLeaderDrivenConsensus.StartEpoch;
import java.util.List;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.persistence.typed.javadsl.CommandHandler;
import org.apache.pekko.persistence.typed.javadsl.Effect;
import org.apache.pekko.persistence.typed.javadsl.EventHandler;

/** Logged epoch change: Cachin, Guerraoui and Rodrigues, Algorithm 5.8. */
public final class LoggedEpochChange
    extends LoggedBehavior<
        LoggedEpochChange.Input, LoggedEpochChange.EpochStarted, LoggedEpochChange.Started> {
  private static final Topic NEW_EPOCH = Topic.of("NEWEPOCH");

  public sealed interface Input {}

  /** ⟨ Ω, Trust | p ⟩, from the Ω of the group's present configuration. */
  public record Trust(Configuration configuration, ProcessId leader) implements Input {}

  public record NewEpoch(ProcessId sender, long timestamp) implements Input, Message {}

  /** A refusal, with the refuser's startts, so that the leader passes it in one step. */
  public record Nack(ProcessId sender, long started) implements Input, Message {}

  public record EpochStarted(Epoch epoch) implements Encoded {}

  /** The book's (startts, start). */
  public record Started(long events, Epoch epoch) implements StoredState {}

  private final ProcessId self;
  private final Links links;
  private final ActorRef<StartEpoch> consensus;
  private Trust trusted = new Trust(new Configuration(0, List.of()), ProcessId.NOBODY);
  private long ts;

  public static Behavior<Input> create(
      ProcessId self, StableStorage storage, Links links, ActorRef<StartEpoch> consensus) {
    return Behaviors.setup(
        context -> new LoggedEpochChange(context, self, storage, links, consensus));
  }

  private LoggedEpochChange(
      ActorContext<Input> context,
      ProcessId self,
      StableStorage storage,
      Links links,
      ActorRef<StartEpoch> consensus) {
    super(context, storage);
    this.self = self;
    this.links = links;
    this.consensus = consensus;
  }

  @Override
  public Started emptyState() {
    return new Started(0, Epoch.INITIAL);
  }

  @Override
  public EventHandler<Started, EpochStarted> eventHandler() {
    return (state, event) -> {
      check(event.epoch().isAfter(state.epoch()), "EC1: the epochs that are started increase");
      return new Started(state.events() + 1, event.epoch());
    };
  }

  @Override
  public CommandHandler<Input, EpochStarted, Started> commandHandler() {
    return newCommandHandlerBuilder()
        .forAnyState()
        .onCommand(Trust.class, this::uponTrust)
        .onCommand(NewEpoch.class, this::uponNewEpoch)
        .onCommand(Nack.class, this::uponNack)
        .build();
  }

  /** ⟨ lec, Init ⟩ and ⟨ lec, Recovery ⟩ */
  @Override
  protected void uponRecovery(Started current) {
    // The crash may have fallen between the store and the indication.
    if (current.epoch().isAfter(Epoch.INITIAL)) {
      consensus.tell(new StartEpoch(current.epoch()));
    }
  }

  /** ⟨ Ω, Trust | p ⟩ */
  private Effect<EpochStarted, Started> uponTrust(Started current, Trust trust) {
    if (trusted.leader().equals(self)) {
      links.stop(NEW_EPOCH, trusted.configuration().voters());
    }
    trusted = trust;
    if (trust.leader().equals(self)) {
      // Above the stored epoch: this process may have led it before a crash, and cannot again.
      announceAbove(current.epoch().timestamp());
    }
    return Effect().none();
  }

  /** ⟨ sbeb, Deliver | ℓ, [NEWEPOCH, newts] ⟩ */
  private Effect<EpochStarted, Started> uponNewEpoch(Started current, NewEpoch message) {
    var announced = new Epoch(message.timestamp(), message.sender());
    if (announced.equals(current.epoch()) || !isTrusted(announced)) {
      // The book refuses both. Refusing a repeat would drive the leader out of every epoch that it
      // wins, and refusing a stranger would let one process do so for ever.
      return Effect().none();
    }
    if (announced.isAfter(current.epoch())) {
      return store(new EpochStarted(announced))
          .thenRun(() -> consensus.tell(new StartEpoch(announced)));
    }
    links.reply(announced.leader(), new Nack(self, current.epoch().timestamp()));
    return Effect().none();
  }

  /** ⟨ sl, Deliver | p, [NACK, nts] ⟩ */
  private Effect<EpochStarted, Started> uponNack(Nack nack) {
    if (trusted.leader().equals(self)
        && nack.started() > ts
        && trusted.configuration().owns(nack.started())) {
      announceAbove(nack.started());
    }
    return Effect().none();
  }

  private boolean isTrusted(Epoch epoch) {
    return epoch.leader().equals(trusted.leader())
        && trusted.configuration().owns(epoch.timestamp());
  }

  /** The latest NEWEPOCH is never retired: its repeats find any follower that has moved on. */
  private void announceAbove(long floor) {
    ts = trusted.configuration().timestampAbove(Math.max(ts, floor), self);
    check(trusted.configuration().contains(self), "only a voter has timestamps of its own");
    links.broadcast(NEW_EPOCH, trusted.configuration().voters(), new NewEpoch(self, ts));
  }
}
