package dev.synod.benchmarks.singleton;

import dev.synod.app.local.LocalCluster;
import dev.synod.cluster.Synod;
import dev.synod.cluster.SynodSingleton;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.Props;
import org.apache.pekko.actor.typed.RecipientRef;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.cluster.sharding.typed.javadsl.ClusterSharding;
import org.apache.pekko.cluster.sharding.typed.javadsl.Entity;
import org.apache.pekko.cluster.sharding.typed.javadsl.EntityTypeKey;
import org.apache.pekko.cluster.typed.ClusterSingleton;
import org.apache.pekko.cluster.typed.SingletonActor;

/** The application in each node: actors that answer with their node's name, and calls to them. */
final class Probe {
  private static final Duration ASK_INTERVAL = Duration.ofMillis(20);
  private static final int SHARDS = 9;

  @SuppressWarnings("unchecked") // A class has no type arguments.
  private static final EntityTypeKey<ActorRef<String>> ENTITIES =
      EntityTypeKey.create((Class<ActorRef<String>>) (Class<?>) ActorRef.class, "probe");

  private Probe() {}

  /** Offers this node to run the singleton. */
  static ActorRef<ActorRef<String>> singleton(ActorSystem<?> system, Setup setup) {
    return setup == Setup.SYNOD_SINGLETON
        ? SynodSingleton.get(system).init("probe", token -> answering(system))
        : ClusterSingleton.get(system).init(SingletonActor.of(answering(system), "probe"));
  }

  static boolean startSharding(ActorSystem<?> system) {
    return ClusterSharding.get(system).init(Entity.of(ENTITIES, entity -> answering(system)))
        != null;
  }

  private static Behavior<ActorRef<String>> answering(ActorSystem<?> system) {
    String node = Synod.get(system).status().nodeId().orElseThrow();
    return Behaviors.receiveMessage(
        replyTo -> {
          replyTo.tell(node);
          return Behaviors.same();
        });
  }

  /** The node of the singleton, once that is not the one left out. */
  static CompletionStage<String> findSingleton(ActorSystem<?> system, Setup setup, String leftOut) {
    return askUntilAnswered(system, singleton(system, setup), leftOut);
  }

  /** The node of each shard, once none is the one left out. */
  static CompletionStage<List<String>> findShards(ActorSystem<?> system, String leftOut) {
    List<CompletableFuture<String>> answers =
        IntStream.range(0, SHARDS)
            .mapToObj(id -> ClusterSharding.get(system).entityRefFor(ENTITIES, String.valueOf(id)))
            .map(entity -> askUntilAnswered(system, entity, leftOut))
            .toList();
    return CompletableFuture.allOf(answers.toArray(CompletableFuture<?>[]::new))
        .thenApply(all -> answers.stream().map(CompletableFuture::join).toList());
  }

  private static CompletableFuture<String> askUntilAnswered(
      ActorSystem<?> system, RecipientRef<ActorRef<String>> target, String leftOut) {
    var answer = new CompletableFuture<String>();
    Behavior<String> asker =
        Behaviors.setup(
            context ->
                Behaviors.withTimers(
                    timers -> {
                      timers.startTimerWithFixedDelay("", ASK_INTERVAL);
                      return Behaviors.receiveMessage(
                          node -> {
                            if (node.isEmpty()) {
                              target.tell(context.getSelf());
                            } else if (!node.equals(leftOut)) {
                              answer.complete(node);
                            }
                            return answer.isDone() ? Behaviors.stopped() : Behaviors.same();
                          });
                    }));
    system.systemActorOf(asker, "probe-" + UUID.randomUUID(), Props.empty());
    return answer.orTimeout(LocalCluster.PATIENCE.toSeconds(), TimeUnit.SECONDS);
  }
}
