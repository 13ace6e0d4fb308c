package dev.synod.internal.node;

import java.util.concurrent.CompletableFuture;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/**
 * The root of a node's actors. It starts whatever it is handed, from any thread and at any time.
 */
final class Guardian {
  private record Spawn(Behavior<?> behavior) {}

  private final CompletableFuture<ActorRef<Spawn>> root = new CompletableFuture<>();

  void spawn(Behavior<?> behavior) {
    var unused = root.thenAccept(running -> running.tell(new Spawn(behavior)));
  }

  Behavior<?> behavior(DispatcherSelector dispatcher, Runnable onStop) {
    return Behaviors.<Spawn>setup(
        context -> {
          root.complete(context.getSelf());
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
}
