package dev.synod.internal.builtin.lease;

import dev.synod.internal.builtin.lease.KeeperInput.Answered;
import dev.synod.internal.builtin.lease.KeeperInput.DeadlineDue;
import dev.synod.internal.builtin.lease.KeeperInput.ExpiryDue;
import dev.synod.internal.builtin.lease.KeeperInput.GrantAnnounced;
import dev.synod.internal.builtin.lease.KeeperInput.LossAnnounced;
import dev.synod.internal.builtin.lease.KeeperInput.LossDue;
import dev.synod.internal.builtin.lease.KeeperInput.OwnerCall;
import dev.synod.internal.builtin.lease.KeeperInput.ReleaseAllCall;
import dev.synod.internal.builtin.lease.KeeperInput.ReleaseAllOver;
import dev.synod.internal.builtin.lease.KeeperInput.ReleaseDue;
import dev.synod.internal.builtin.lease.KeeperInput.RenewalDue;
import dev.synod.internal.builtin.lease.KeeperInput.Renewals;
import dev.synod.internal.builtin.lease.KeeperInput.Stop;
import dev.synod.internal.client.CallContext;
import dev.synod.machine.MachineRef;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.apache.pekko.Done;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;
import org.apache.pekko.japi.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The actor that owns a node's lease sessions, its owners' states and its {@link Expirer}. It runs
 * no user's code. However it stops, it first takes every lease away and tells the holders.
 */
final class LeaseKeeper {
  static final String LEAVING = "This node is shutting down";

  private record Rhythm(Duration timeout, Duration interval) {}

  final CallContext context;
  final MachineRef<LeaseCommand, LeaseReply> machine;
  final KeeperRef self;
  final HeldLeases held;
  final Runnable hurryElection;
  private final ActorContext<KeeperInput> actor;
  private final TimerScheduler<KeeperInput> timers;
  private final Expirer expirer = new Expirer(this);
  private final Map<Rhythm, LeaseSession> sessions = new LinkedHashMap<>();

  /** Only those that hold a lease, or have a call or a loss under way. */
  private final Map<LeaseOwner, OwnerState> owners = new LinkedHashMap<>();

  private long sequence;
  private boolean leaving;
  private String stopReason = "Synod has stopped";

  static Behavior<KeeperInput> create(
      CallContext context,
      MachineRef<LeaseCommand, LeaseReply> machine,
      KeeperRef self,
      HeldLeases held,
      Runnable hurryElection) {
    return Behaviors.setup(
        actor ->
            Behaviors.withTimers(
                timers -> {
                  self.started(actor.getSelf());
                  return new LeaseKeeper(context, machine, self, held, hurryElection, actor, timers)
                      .running();
                }));
  }

  private LeaseKeeper(
      CallContext context,
      MachineRef<LeaseCommand, LeaseReply> machine,
      KeeperRef self,
      HeldLeases held,
      Runnable hurryElection,
      ActorContext<KeeperInput> actor,
      TimerScheduler<KeeperInput> timers) {
    this.context = context;
    this.machine = machine;
    this.self = self;
    this.held = held;
    this.hurryElection = hurryElection;
    this.actor = actor;
    this.timers = timers;
  }

  private Behavior<KeeperInput> running() {
    return Behaviors.receive(KeeperInput.class)
        .onMessage(OwnerCall.class, then(this::uponOwnerCall))
        .onMessage(Answered.class, then(this::uponAnswered))
        .onMessage(RenewalDue.class, then(due -> due.session().uponRenewalDue()))
        .onMessage(DeadlineDue.class, then(due -> due.session().watchDeadline()))
        .onMessage(ReleaseDue.class, then(due -> due.session().uponReleaseDue(due.failed())))
        .onMessage(GrantAnnounced.class, then(grant -> grant.owner().uponGrantAnnounced()))
        .onMessage(LossDue.class, then(due -> due.owner().announceLoss()))
        .onMessage(LossAnnounced.class, then(loss -> loss.owner().uponLossAnnounced()))
        .onMessage(Renewals.class, then(expirer::uponRenewals))
        .onMessage(ExpiryDue.class, then(due -> expirer.uponExpiryDue()))
        .onMessage(ReleaseAllCall.class, then(this::uponReleaseAll))
        .onMessage(ReleaseAllOver.class, then(over -> self.succeed(over.call(), Done.done())))
        .onMessage(Stop.class, this::uponStop)
        .onSignal(PostStop.class, signal -> uponPostStop())
        .build();
  }

  private static <M> Function<M, Behavior<KeeperInput>> then(Consumer<M> handler) {
    return message -> {
      handler.accept(message);
      return Behaviors.same();
    };
  }

  private void uponOwnerCall(OwnerCall call) {
    owners.computeIfAbsent(call.owner(), owner -> new OwnerState(this, owner)).enqueue(call);
  }

  private void uponAnswered(Answered answer) {
    answer.session().uponAnswered(answer);
    if (answer.caller() != null) {
      answer.caller().uponAnswered(answer);
    }
  }

  private void uponReleaseAll(ReleaseAllCall call) {
    leaving = true;
    CompletableFuture<?>[] ended =
        List.copyOf(sessions.values()).stream()
            .map(session -> session.end(LEAVING, call.deadline()))
            .toArray(CompletableFuture<?>[]::new);
    var over = new ReleaseAllOver(call);
    pipeToSelf(CompletableFuture.allOf(ended).thenApply(all -> over), (all, failure) -> over);
    after(call.deadline() - now(), over);
  }

  private Behavior<KeeperInput> uponStop(Stop stop) {
    stopReason = stop.reason();
    return Behaviors.stopped();
  }

  private Behavior<KeeperInput> uponPostStop() {
    owners.values().forEach(owner -> owner.stop(stopReason));
    self.stopped(stopReason);
    return Behaviors.same();
  }

  /** The live session for this timing, unless the node is leaving. */
  Optional<LeaseSession> session(LeaseTiming timing) {
    if (leaving) {
      return Optional.empty();
    }
    var rhythm = new Rhythm(timing.timeout(), timing.interval());
    LeaseSession session = sessions.get(rhythm);
    if (session == null || !session.checkLive()) {
      session = LeaseSession.open(this, timing);
      sessions.put(rhythm, session);
    }
    return Optional.of(session);
  }

  void forget(LeaseOwner idle) {
    owners.remove(idle);
  }

  long nextSequence() {
    return ++sequence;
  }

  long now() {
    return context.clock().getAsLong();
  }

  /** Reads none of the actor's state, so any thread may call it. */
  CompletionStage<LeaseReply> ask(LeaseCommand command, long deadline) {
    return machine.ask(command, Duration.ofNanos(Math.max(1, deadline - now())));
  }

  <T> void pipeToSelf(
      CompletionStage<T> stage, BiFunction<@Nullable T, @Nullable Throwable, KeeperInput> input) {
    actor.pipeToSelf(stage, input::apply);
  }

  void after(long nanos, KeeperInput due) {
    timers.startSingleTimer(due, Duration.ofNanos(nanos));
  }

  /** Like {@link #after}, but leaves the timer alone if it is running. */
  void within(Duration delay, KeeperInput due) {
    if (!timers.isTimerActive(due)) {
      timers.startSingleTimer(due, delay);
    }
  }
}
