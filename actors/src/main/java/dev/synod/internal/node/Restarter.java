package dev.synod.internal.node;

import dev.synod.internal.MissingDataException;
import dev.synod.internal.storage.StorageMonitor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.ChildFailed;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.actor.typed.Terminated;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Starts an actor afresh, with back-off, whenever it stops. Supervision would keep its mailbox, and
 * so hand the new layers the indications of the old ones.
 */
final class Restarter {
  private static final Logger LOG = LoggerFactory.getLogger(Restarter.class);
  private static final Duration FIRST_DELAY = Duration.ofMillis(100);
  private static final Duration MAX_DELAY = Duration.ofSeconds(5);

  private enum Input {
    START,
    FORGIVE
  }

  private Duration delay = FIRST_DELAY;

  private Restarter() {}

  static Behavior<?> of(Supplier<Behavior<?>> actor, DispatcherSelector dispatcher) {
    return Behaviors.<Input>setup(
        context ->
            Behaviors.withTimers(
                timers -> {
                  var restarter = new Restarter();
                  context.getSelf().tell(Input.START);
                  return Behaviors.receive(Input.class)
                      .onMessageEquals(
                          Input.START,
                          () -> {
                            context.watch(context.spawnAnonymous(actor.get(), dispatcher));
                            timers.startSingleTimer(Input.FORGIVE, MAX_DELAY.multipliedBy(2));
                            return Behaviors.same();
                          })
                      .onMessageEquals(Input.FORGIVE, restarter::forgive)
                      .onSignal(Terminated.class, ended -> restarter.backOff(timers))
                      .build();
                }));
  }

  private Behavior<Input> forgive() {
    delay = FIRST_DELAY;
    return Behaviors.same();
  }

  private Behavior<Input> backOff(TimerScheduler<Input> timers) {
    timers.cancel(Input.FORGIVE);
    timers.startSingleTimer(Input.START, delay);
    delay = Collections.min(List.of(delay.multipliedBy(2), MAX_DELAY));
    return Behaviors.same();
  }

  private static void report(StorageMonitor monitor, String part, String reason) {
    LOG.error("Synod restarts \"{}\": {}", part, reason);
    monitor.failed(part, reason);
  }

  static void report(StorageMonitor monitor, String part, Terminated ended) {
    if (ended instanceof ChildFailed failed) {
      report(monitor, part, failed.getCause());
    } else {
      report(monitor, part, ended.getRef().path().name() + " stopped");
    }
  }

  static void report(StorageMonitor monitor, String part, Throwable failure) {
    report(monitor, part, describe(failure));
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof MissingDataException) {
        monitor.damaged(cause.getMessage() + ".");
      }
    }
  }

  /** Leaves out Pekko's wrappers, each of which repeats its cause at length. */
  static String describe(Throwable failure) {
    var messages = new ArrayList<String>();
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      String message = cause.getMessage() == null ? cause.toString() : cause.getMessage();
      boolean wrapper =
          cause.getCause() != null && cause.getClass().getName().startsWith("org.apache.pekko.");
      if (!wrapper && messages.stream().noneMatch(earlier -> earlier.contains(message))) {
        messages.add(message);
      }
    }
    return String.join(": ", messages);
  }
}
