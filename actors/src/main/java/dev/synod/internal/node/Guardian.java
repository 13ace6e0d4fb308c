package dev.synod.internal.node;

import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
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
    tell(root, new Spawn(behavior));
  }

  /**
   * Starts an actor that lives as long as the node. What it is told before it runs waits for it.
   */
  <T> Consumer<T> start(Behavior<T> behavior) {
    var actor = new CompletableFuture<ActorRef<T>>();
    spawn(
        Behaviors.<T>setup(
            context -> {
              actor.complete(context.getSelf());
              return behavior;
            }));
    return input -> tell(actor, input);
  }

  private static <T> void tell(CompletableFuture<ActorRef<T>> actor, T input) {
    var unused = actor.thenAccept(running -> running.tell(input));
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
