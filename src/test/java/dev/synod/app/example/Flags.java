package dev.synod.app.example;

import dev.synod.cluster.KeyValue;
import dev.synod.cluster.Synod;
import java.time.Duration;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

public final class Flags {
  public static void main(String[] args) {
    ActorSystem<Void> system = ActorSystem.create(Behaviors.empty(), "orders");
    KeyValue<String> flags = Synod.get(system).keyValue("flags", String.class);

    // On any node: the present values, then each change, in order and once.
    flags.watch("checkout/").runForeach(System.out::println, system);

    // Done once a majority of the voters has it on disk.
    flags.put("checkout/express", "on", Duration.ofSeconds(30)).toCompletableFuture().join();
  }
}
