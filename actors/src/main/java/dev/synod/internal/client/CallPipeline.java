package dev.synod.internal.client;

import dev.synod.internal.protocol.Answer;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.actor.typed.SupervisorStrategy;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;
import org.jspecify.annotations.Nullable;

/** The commands, or the queries, of one node to one machine. Its actors start on the first call. */
final class CallPipeline {
  private static final Duration TICK = Duration.ofMillis(20);
  private static final Caller.Wake WAKE = new Caller.Wake();

  private record Tick() {}

  private final CallContext context;
  private final boolean queries;
  private final Replicas replicas;
  private final CallQueue pending;
  private final AtomicBoolean started = new AtomicBoolean();
  private final AtomicBoolean watching = new AtomicBoolean(true);
  private volatile @Nullable ActorRef<Caller.Input> caller;
  private volatile @Nullable ActorRef<Tick> watch;

  CallPipeline(String group, boolean queries, CallContext context, Replicas replicas) {
    this.context = context;
    this.queries = queries;
    this.replicas = replicas;
    pending = new CallQueue(group, queries, context, () -> tell(WAKE));
  }

  void add(Call call) {
    pending.add(call);
    ActorRef<Tick> sleeper = watch;
    if (sleeper == null) {
      if (started.compareAndSet(false, true)) {
        context.spawn().accept(deadlineWatch());
      }
    } else if (!watching.get() && watching.compareAndSet(false, true)) {
      sleeper.tell(new Tick());
    }
  }

  void deliver(Answer answer) {
    if (answer instanceof Answer.Replies replies) {
      pending.settle(replies);
    } else {
      tell(new Caller.Answered(answer));
    }
  }

  void tell(Caller.Input input) {
    ActorRef<Caller.Input> target = caller;
    if (target != null) {
      target.tell(input);
    }
  }

  int size() {
    return pending.size();
  }

  void close(String reason) {
    pending.close(reason);
  }

  /** Ticks only while calls are pending, and not on the caller's thread, which a disk can block. */
  private Behavior<Tick> deadlineWatch() {
    return Behaviors.setup(
        actor -> {
          watch = actor.getSelf();
          caller =
              actor.spawn(
                  Behaviors.supervise(Caller.create(context, pending, queries, replicas))
                      .onFailure(SupervisorStrategy.restart()),
                  "caller",
                  DispatcherSelector.fromConfig(context.dispatcher()));
          tell(WAKE);
          actor.getSelf().tell(new Tick());
          return Behaviors.withTimers(timers -> Behaviors.receiveMessage(tick -> uponTick(timers)));
        });
  }

  private Behavior<Tick> uponTick(TimerScheduler<Tick> timers) {
    pending.expire(context.clock().getAsLong());
    watching.set(false);
    if (pending.size() > 0 && watching.compareAndSet(false, true)) {
      timers.startSingleTimer(new Tick(), TICK);
    }
    return Behaviors.same();
  }
}
