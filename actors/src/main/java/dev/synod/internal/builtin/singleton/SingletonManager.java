package dev.synod.internal.builtin.singleton;

import dev.synod.internal.builtin.lease.Holder;
import dev.synod.internal.builtin.lease.LeaseMachine;
import dev.synod.internal.builtin.lease.LeaseOwner;
import dev.synod.internal.builtin.lease.LeaseReply.Holding;
import dev.synod.internal.builtin.lease.Leases;
import dev.synod.internal.builtin.lease.LossHandler;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.Done;
import org.apache.pekko.actor.DeadLetterSuppression;
import org.apache.pekko.actor.Dropped;
import org.apache.pekko.actor.NoSerializationVerificationNeeded;
import org.apache.pekko.actor.PoisonPill;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.javadsl.AbstractBehavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One node's part in one singleton. It passes users' messages to wherever the singleton runs, and,
 * on a candidate, takes the lease when that is free and runs the singleton as its child.
 *
 * <p>It never releases the lease, or asks for it again, while that child is alive.
 */
public final class SingletonManager extends AbstractBehavior<Object> {
  private static final Logger LOG = LoggerFactory.getLogger("dev.synod.cluster.SynodSingleton");
  private static final Duration POLL = Duration.ofMillis(100);

  private static final int POLLS_TO_WARN = 100;

  /** The head start of the other candidates, or a node with a bad link would get it back. */
  private static final Duration REST = Duration.ofSeconds(1);

  /** How long a singleton may go on with its mailbox when its node leaves. */
  private static final Duration DRAIN = Duration.ofSeconds(2);

  /** A node that has handed over goes on passing messages until the others have polled. */
  private static final Duration LINGER = POLL.multipliedBy(3);

  /** Any other message is a user's. */
  public sealed interface Input extends NoSerializationVerificationNeeded {}

  /** Makes this node a candidate, unless it is one. */
  public record Stand(Candidacy<?> candidacy) implements Input {}

  /** Hands the singleton over if it runs here, and never runs it again. */
  public record Leave(CompletableFuture<Done> left) implements Input {}

  private record Poll() implements Input, DeadLetterSuppression {}

  private record Found(Optional<Holding> lease) implements Input, DeadLetterSuppression {}

  private record NotAnswered() implements Input, DeadLetterSuppression {}

  private record Acquired() implements Input, DeadLetterSuppression {}

  private record Lost(String reason, CompletableFuture<Done> stopped) implements Input {}

  private record DrainOver() implements Input {}

  private record Stopped() implements Input {}

  private record Released() implements Input, DeadLetterSuppression {}

  private record LingerOver() implements Input {}

  private enum Phase {
    STANDING_BY,
    ACQUIRING,
    RUNNING,
    STOPPING,
    RELEASING
  }

  private record Tenure(long token, ActorRef<Object> singleton, CompletableFuture<Done> stopped) {}

  private final TimerScheduler<Object> timers;
  private final String name;
  private final Leases leases;
  private final String contact;
  private final LeaseOwner owner;
  private final RemoteHolder remote;
  private final MessageBuffer buffer;
  private Phase phase = Phase.STANDING_BY;
  private @Nullable Candidacy<?> candidacy;
  private @Nullable Tenure tenure;
  private @Nullable CompletableFuture<Done> left;
  private long restsUntil;
  private long vacantPolls;
  private boolean polling;
  private boolean hasDropped;

  public static Behavior<Object> create(
      String name, Leases leases, SingletonSettings settings, Contacts contacts) {
    return Behaviors.setup(
        context ->
            Behaviors.withTimers(
                timers ->
                    new SingletonManager(context, timers, name, leases, settings, contacts)
                        .poll()));
  }

  public static String leaseOf(String singleton) {
    return "synod.singleton/" + singleton;
  }

  private SingletonManager(
      ActorContext<Object> context,
      TimerScheduler<Object> timers,
      String name,
      Leases leases,
      SingletonSettings settings,
      Contacts contacts) {
    super(context);
    this.timers = timers;
    this.name = name;
    this.leases = leases;
    ActorRef<Object> self = context.getSelf();
    contact = contacts.of(self);
    owner = leases.owner(leaseOf(name), settings.timing(), contact, "");
    remote = new RemoteHolder(contacts, leases.context.clock());
    buffer = new MessageBuffer(leases.context.codec(), settings.bufferBytes(), this::drop);
    restsUntil = now();
    leases.onChange(() -> self.tell(new Poll()));
  }

  @Override
  public Receive<Object> createReceive() {
    return newReceiveBuilder()
        .onMessage(Stand.class, this::uponStand)
        .onMessage(Poll.class, due -> poll())
        .onMessage(Found.class, this::uponFound)
        .onMessage(NotAnswered.class, failed -> pollLater())
        .onMessage(Acquired.class, answered -> uponAcquired())
        .onMessage(Lost.class, this::uponLost)
        .onMessage(Leave.class, this::uponLeave)
        .onMessage(DrainOver.class, over -> stopSingleton())
        .onMessage(Stopped.class, stopped -> uponStopped())
        .onMessage(Released.class, released -> standBy())
        .onMessage(LingerOver.class, over -> finishLeaving())
        .onAnyMessage(this::uponUsersMessage)
        .onSignal(PostStop.class, stop -> uponPostStop())
        .build();
  }

  private Behavior<Object> uponStand(Stand stand) {
    if (candidacy == null) {
      candidacy = stand.candidacy();
    }
    return poll();
  }

  private Behavior<Object> poll() {
    if (!polling && phase == Phase.STANDING_BY) {
      polling = true;
      getContext()
          .pipeToSelf(
              leases.find(leaseOf(name)),
              (lease, failure) -> failure == null ? new Found(lease) : new NotAnswered());
    }
    return this;
  }

  /** All managers of a node poll at the same moments, so their queries share one batch. */
  private Behavior<Object> pollLater() {
    polling = false;
    timers.startSingleTimer(new Poll(), POLL.minusNanos(Math.floorMod(now(), POLL.toNanos())));
    return this;
  }

  private Behavior<Object> uponFound(Found found) {
    String holder = found.lease().flatMap(Holding::holder).map(Holder::contact).orElse("");
    notice(found.lease().isEmpty());
    // A lease that was lost here stays in this node's name until it expires.
    if (found.lease().isEmpty() || holder.equals(contact)) {
      remote.forget();
      acquireIfCandidate();
    } else if (!holder.isEmpty()) {
      remote.see(found.lease().get(), holder);
      flush();
    }
    return pollLater();
  }

  private void notice(boolean vacant) {
    vacantPolls = vacant ? vacantPolls + 1 : 0;
    if (vacantPolls == POLLS_TO_WARN) {
      LOG.warn(
          "No node runs the singleton \"{}\". One must call init with that name, and have the role that it asks for in pekko.cluster.roles.",
          name);
    }
  }

  private void acquireIfCandidate() {
    if (candidacy == null || left != null || now() - restsUntil < 0) {
      return;
    }
    phase = Phase.ACQUIRING;
    ActorRef<Object> self = getContext().getSelf();
    LossHandler onLost =
        reason -> {
          var lost = new Lost(reason, new CompletableFuture<>());
          self.tell(lost);
          return lost.stopped();
        };
    getContext().pipeToSelf(owner.acquireWith(onLost), (granted, failure) -> new Acquired());
  }

  private Behavior<Object> uponAcquired() {
    OptionalLong granted = owner.token();
    if (granted.isEmpty()) {
      return standBy();
    }
    if (left != null) {
      return release();
    }
    long token = granted.getAsLong();
    vacantPolls = 0;
    LOG.info("Starting the singleton \"{}\" with token {}", name, token);
    try {
      tenure =
          new Tenure(
              token, spawn(Objects.requireNonNull(candidacy), token), new CompletableFuture<>());
    } catch (RuntimeException badProps) {
      LOG.error("The singleton \"{}\" cannot start on this node", name, badProps);
      return rest();
    }
    phase = Phase.RUNNING;
    flush();
    return this;
  }

  private <M> ActorRef<Object> spawn(Candidacy<M> running, long token) {
    Behavior<M> behavior = Behaviors.setup(context -> running.behavior().apply(token));
    ActorRef<Object> singleton =
        getContext()
            .spawn(LeaseGuard.around(behavior, () -> holds(token)), "singleton", running.props());
    getContext().watchWith(singleton, new Stopped());
    return singleton;
  }

  /** Reads none of the actor's state, so any thread may call it. */
  private boolean holds(long token) {
    return owner.token().orElse(LeaseMachine.NO_TOKEN) == token;
  }

  private Behavior<Object> uponLost(Lost lost) {
    LOG.warn("This node has lost the singleton \"{}\". {}", name, lost.reason());
    // The news may be about an earlier tenure.
    if (tenure == null || holds(tenure.token())) {
      lost.stopped().complete(Done.done());
      return this;
    }
    var unused = tenure.stopped().thenAccept(lost.stopped()::complete);
    return stopSingleton();
  }

  /** It finishes the message that it is at, and takes no other. */
  private Behavior<Object> stopSingleton() {
    if (tenure != null) {
      phase = Phase.STOPPING;
      getContext().stop(tenure.singleton());
    }
    return this;
  }

  private Behavior<Object> uponLeave(Leave leave) {
    left = leave.left();
    if (phase == Phase.RUNNING) {
      phase = Phase.STOPPING;
      ActorRef<Object> singleton = Objects.requireNonNull(tenure).singleton();
      Optional<?> stopMessage = Objects.requireNonNull(candidacy).stopMessage();
      singleton.tell(stopMessage.isPresent() ? stopMessage.get() : PoisonPill.getInstance());
      timers.startSingleTimer(new DrainOver(), DRAIN);
    }
    return phase == Phase.STANDING_BY ? finishLeaving() : this;
  }

  private Behavior<Object> uponStopped() {
    Tenure ended = Objects.requireNonNull(tenure);
    tenure = null;
    ended.stopped().complete(Done.done());
    if (phase == Phase.RUNNING && holds(ended.token())) {
      LOG.warn("The singleton \"{}\" has stopped by itself, and will be started again", name);
    }
    return rest();
  }

  private Behavior<Object> rest() {
    restsUntil = now() + REST.toNanos();
    return release();
  }

  private Behavior<Object> release() {
    phase = Phase.RELEASING;
    getContext().pipeToSelf(owner.release(), (released, failure) -> new Released());
    return this;
  }

  private Behavior<Object> standBy() {
    phase = Phase.STANDING_BY;
    if (left != null) {
      timers.startSingleTimer(new LingerOver(), LINGER);
    }
    timers.startSingleTimer(new Poll(), POLL.dividedBy(10));
    return this;
  }

  private Behavior<Object> finishLeaving() {
    if (left != null) {
      left.complete(Done.done());
    }
    return this;
  }

  private Behavior<Object> uponUsersMessage(Object message) {
    ActorRef<Object> next = nextHop();
    if (next == null) {
      buffer.add(message);
    } else {
      next.tell(message);
    }
    return this;
  }

  private @Nullable ActorRef<Object> nextHop() {
    if (tenure == null) {
      return remote.ifAlive();
    }
    return phase == Phase.RUNNING && holds(tenure.token()) ? tenure.singleton() : null;
  }

  private void flush() {
    ActorRef<Object> next = nextHop();
    if (next != null) {
      buffer.drainTo(next::tell);
      hasDropped = false;
    }
  }

  private void drop(Object message) {
    String reason =
        "The buffer of the singleton \"%s\" is full (synod.singleton.buffer-size)".formatted(name);
    if (!hasDropped) {
      hasDropped = true;
      LOG.warn("{}, so its oldest messages are dropped", reason);
    }
    getContext()
        .getSystem()
        .classicSystem()
        .eventStream()
        .publish(Dropped.apply(message, reason, Adapter.toClassic(getContext().getSelf())));
  }

  /** Its child has ended by now. The session would keep the lease for as long as the node lives. */
  private Behavior<Object> uponPostStop() {
    owner.release();
    buffer.drainTo(getContext().getSystem().deadLetters()::tell);
    return finishLeaving();
  }

  private long now() {
    return leases.context.clock().getAsLong();
  }
}
