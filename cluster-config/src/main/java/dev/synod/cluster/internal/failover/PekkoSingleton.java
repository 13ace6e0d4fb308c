package dev.synod.cluster.internal.failover;

import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.apache.pekko.actor.ActorPath;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.ActorRefWithCell;
import org.apache.pekko.actor.ExtendedActorSystem;
import scala.jdk.javaapi.CollectionConverters;

/**
 * The actor that one of Pekko's singleton managers runs. The manager lets it outlive its lease: it
 * releases before a hand-over, and after a loss only sends a stop message. Pekko's removal margin
 * covers for that, and Synod's downing provider has none.
 */
public record PekkoSingleton(ExtendedActorSystem system, ActorPath manager) {
  private static final Duration POLL = Duration.ofMillis(10);

  /** Runs the task once the actor has ended, or at once if there is none. */
  public void whenStopped(Runnable task) {
    if (running().isEmpty()) {
      task.run();
    } else {
      after(POLL, () -> whenStopped(task));
    }
  }

  /**
   * After the grace, stops the actor without its mailbox, unless the lease is held again. The
   * manager is told of the loss once more, since it starts no other actor if it has missed that.
   */
  public void stopAfter(Duration grace, BooleanSupplier held, Runnable tellLoss) {
    if (!children().isEmpty()) {
      after(
          grace,
          () -> {
            // In this order, so that the actor of a later grant is spared.
            List<ActorRef> running = running();
            if (!running.isEmpty() && !held.getAsBoolean()) {
              tellLoss.run();
              running.forEach(system::stop);
            }
          });
    }
  }

  /** The manager's own helper has a generated name. */
  private List<ActorRef> running() {
    return children().stream().filter(child -> !child.path().name().startsWith("$")).toList();
  }

  /** Asking by message would wait behind the very mailbox that is in the way. */
  private List<ActorRef> children() {
    return system.provider().resolveActorRef(manager) instanceof ActorRefWithCell alive
        ? List.copyOf(CollectionConverters.asJavaCollection(alive.children()))
        : List.of();
  }

  private void after(Duration delay, Runnable task) {
    system
        .scheduler()
        .scheduleOnce(delay, task, system.dispatchers().lookup("pekko.actor.internal-dispatcher"));
  }
}
