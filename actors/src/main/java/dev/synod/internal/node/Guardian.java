package dev.synod.internal.node;

import java.util.ArrayList;
import java.util.List;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.jspecify.annotations.Nullable;

/**
 * The root of a node's actors. It starts whatever it is handed, from any thread and at any time.
 */
final class Guardian {
  private record Spawn(Behavior<?> behavior) {}

  private final List<Spawn> early = new ArrayList<>();
  private @Nullable ActorRef<Spawn> root;
  private boolean stopped;

  /** Returns whether the node still runs. */
  synchronized boolean spawn(Behavior<?> behavior) {
    if (root == null) {
      early.add(new Spawn(behavior));
    } else {
      root.tell(new Spawn(behavior));
    }
    return !stopped;
  }

  Behavior<?> behavior(DispatcherSelector dispatcher, Runnable onStop) {
    return Behaviors.<Spawn>setup(
        context -> {
          start(context.getSelf());
          return Behaviors.receive(Spawn.class)
              .onAnyMessage(
                  spawn -> {
                    context.spawnAnonymous(spawn.behavior(), dispatcher);
                    return Behaviors.same();
                  })
              .onSignal(
                  PostStop.class,
                  stop -> {
                    onStop.run();
                    return Behaviors.same();
                  })
              .build();
        });
  }

  private synchronized void start(ActorRef<Spawn> running) {
    root = running;
    early.forEach(running::tell);
    early.clear();
  }

  synchronized void markStopped() {
    stopped = true;
  }
}
