package dev.synod.internal.builtin.lease;

import dev.synod.internal.client.CallContext;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Set;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.jspecify.annotations.Nullable;

/**
 * Runs tasks later, on callback threads, so that a task may wait for a lock or run users' code.
 * Every task runs once: at its time, or as soon as the node has stopped. Thread-safe.
 */
final class Alarms {
  private static final class Alarm {
    final long time;
    final Runnable task;

    Alarm(long time, Runnable task) {
      this.time = time;
      this.task = task;
    }
  }

  private final CallContext context;
  private final Set<Alarm> waiting = new LinkedHashSet<>();
  private @Nullable ActorRef<Alarm> actor;
  private boolean started;
  private boolean closed;

  Alarms(CallContext context) {
    this.context = context;
  }

  synchronized void after(long nanos, Runnable task) {
    if (closed) {
      context.callbacks().execute(task);
      return;
    }
    var alarm = new Alarm(context.clock().getAsLong() + nanos, task);
    waiting.add(alarm);
    if (actor != null) {
      actor.tell(alarm);
    } else if (!started) {
      started = true;
      context.spawn().accept(behavior());
    }
  }

  synchronized void close() {
    closed = true;
    waiting.forEach(alarm -> context.callbacks().execute(alarm.task));
    waiting.clear();
  }

  private Behavior<Alarm> behavior() {
    return Behaviors.setup(
        self -> {
          start(self.getSelf());
          return Behaviors.withTimers(
              timers ->
                  Behaviors.receiveMessage(
                      alarm -> {
                        long left = alarm.time - context.clock().getAsLong();
                        if (left > 0) {
                          timers.startSingleTimer(alarm, Duration.ofNanos(left));
                        } else {
                          ring(alarm);
                        }
                        return Behaviors.same();
                      }));
        });
  }

  private synchronized void start(ActorRef<Alarm> running) {
    actor = running;
    waiting.forEach(running::tell);
  }

  private synchronized void ring(Alarm alarm) {
    if (waiting.remove(alarm)) {
      context.callbacks().execute(alarm.task);
    }
  }
}
