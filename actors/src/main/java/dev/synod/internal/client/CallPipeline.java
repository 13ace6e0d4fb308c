package dev.synod.internal.client;

import dev.synod.internal.protocol.Answer;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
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

  private record Actors(ActorRef<Caller.Input> caller, ActorRef<Tick> watch) {}

  private final CallContext context;
  private final boolean queries;
  private final Replicas replicas;
  private final CallQueue pending;
  private volatile @Nullable Actors actors;
  private volatile boolean closed;

  CallPipeline(
      String group,
      boolean queries,
      CallContext context,
      Replicas replicas,
      Supplier<Optional<String>> leader) {
    this.context = context;
    this.queries = queries;
    this.replicas = replicas;
    pending =
        new CallQueue(group, queries, context, new Diagnosis(replicas, leader), () -> tell(WAKE));
  }

  void add(Call call) {
    // Only a watch that runs can go back to sleep, so only the very first call finds none.
    if (pending.add(call)) {
      Actors running = actors;
      if (running == null) {
        context.spawn().accept(deadlineWatch());
      } else {
        running.watch().tell(new Tick());
      }
    }
  }

  void deliver(Answer answer) {
    if (answer instanceof Answer.Replies replies) {
      pending.settle(replies);
    } else if (answer instanceof Answer.Piece piece) {
      pending.assemble(piece);
    } else if (answer instanceof Answer.Postponed postponed) {
      pending.requeue(postponed);
    } else {
      tell(new Caller.Answered(answer));
    }
  }

  void tell(Caller.Input input) {
    Actors running = actors;
    if (running != null) {
      running.caller().tell(input);
    }
  }

  int size() {
    return pending.size();
  }

  void close(String reason) {
    pending.close(reason);
    closed = true;
    Actors running = actors;
    if (running != null) {
      running.watch().tell(new Tick());
    }
  }

  /** Ticks only while calls are pending, and not on the caller's thread, which a disk can block. */
  private Behavior<Tick> deadlineWatch() {
    return Behaviors.setup(
        actor -> {
          ActorRef<Caller.Input> caller =
              actor.spawn(
                  Behaviors.supervise(Caller.create(context, pending, queries, replicas))
                      .onFailure(SupervisorStrategy.restart()),
                  "caller",
                  DispatcherSelector.fromConfig(context.dispatcher()));
          actors = new Actors(caller, actor.getSelf());
          caller.tell(WAKE);
          actor.getSelf().tell(new Tick());
          return Behaviors.withTimers(timers -> Behaviors.receiveMessage(tick -> uponTick(timers)));
        });
  }

  private Behavior<Tick> uponTick(TimerScheduler<Tick> timers) {
    if (pending.expire(context.clock().getAsLong())) {
      timers.startSingleTimer(new Tick(), TICK);
    } else if (closed) {
      return Behaviors.stopped();
    }
    return Behaviors.same();
  }
}
