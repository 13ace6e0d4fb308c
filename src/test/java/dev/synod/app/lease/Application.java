package dev.synod.app.lease;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.synod.app.lease.Tenures.Kind;
import dev.synod.app.local.LocalCluster;
import dev.synod.cluster.Synod;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletionStage;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.cluster.sharding.typed.javadsl.ClusterSharding;
import org.apache.pekko.cluster.sharding.typed.javadsl.Entity;
import org.apache.pekko.cluster.sharding.typed.javadsl.EntityTypeKey;
import org.apache.pekko.cluster.typed.ClusterSingleton;
import org.apache.pekko.cluster.typed.SingletonActor;

/** An application of Pekko's own Singleton and Sharding, whose actors record when they run. */
final class Application {
  static final int SHARDS = 6;
  static final String SINGLETON_LEASE = singletonLease(LocalCluster.SYSTEM_NAME, "billing");

  private static final EntityTypeKey<Ping> ENTITIES = EntityTypeKey.create(Ping.class, "account");

  /** One line for each user of the lease, and shorter waits than Pekko's defaults. */
  private static final String SETTINGS =
      """
      pekko.cluster.singleton.use-lease = "synod.lease"
      pekko.cluster.sharding.use-lease = "synod.lease"

      pekko.actor.serialization-bindings."%s" = jackson-json
      pekko.cluster.singleton { lease-retry-interval = 300ms, hand-over-retry-interval = 300ms }
      pekko.cluster.sharding { lease-retry-interval = 300ms, retry-interval = 300ms }
      pekko.cluster.sharding.number-of-shards = %d
      """
          .formatted(Ping.class.getName(), SHARDS);

  /** Asks for the token that the actor started with. */
  record Ping(ActorRef<Long> replyTo) {}

  private Application() {}

  /** Runs the singleton on every node that starts from now on. */
  static void install(LocalCluster cluster, Tenures tenures) {
    String file = tenures.file().toString();
    cluster.configure(SETTINGS);
    cluster.onStart(
        system ->
            ClusterSingleton.get(system)
                .init(SingletonActor.of(recording(SINGLETON_LEASE, file), "billing")));
  }

  /** Runs entities too, one in each shard. */
  static void installSharding(LocalCluster cluster, Tenures tenures) {
    String file = tenures.file().toString();
    cluster.onStart(
        system ->
            ClusterSharding.get(system)
                .init(
                    Entity.of(
                        ENTITIES,
                        id ->
                            Behaviors.setup(
                                entity -> recording(shardLease(entity, ENTITIES), file)))));
  }

  static CompletionStage<Long> ping(ActorSystem<?> system, int shard, Duration timeout) {
    return ClusterSharding.get(system)
        .entityRefFor(ENTITIES, String.valueOf(shard))
        .ask(Ping::new, timeout);
  }

  static String singletonLease(String system, String singleton) {
    return system + "-singleton-pekko://" + system + "/system/singletonManager" + singleton;
  }

  static String shardLease(ActorContext<?> entity, EntityTypeKey<?> type) {
    String shard = URLDecoder.decode(entity.getSelf().path().parent().name(), UTF_8);
    return entity.getSystem().name() + "-shard-" + type.name() + "-" + shard;
  }

  private static Behavior<Ping> recording(String lease, String file) {
    var tenures = new Tenures(Path.of(file));
    return Behaviors.setup(
        context -> {
          long token = Synod.get(context.getSystem()).fencingToken(lease).orElseThrow();
          String node = Synod.get(context.getSystem()).status().nodeId().orElse("client");
          tenures.record(Kind.START, lease, node, token);
          return Behaviors.receive(Ping.class)
              .onAnyMessage(
                  ping -> {
                    ping.replyTo().tell(token);
                    return Behaviors.same();
                  })
              .onSignal(PostStop.class, stop -> stopped(tenures, lease, node, token))
              .build();
        });
  }

  private static Behavior<Ping> stopped(Tenures tenures, String lease, String node, long token)
      throws IOException {
    tenures.record(Kind.STOP, lease, node, token);
    return Behaviors.same();
  }
}
