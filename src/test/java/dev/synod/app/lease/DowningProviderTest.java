package dev.synod.app.lease;

import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.app.lease.TokenStore.Write;
import dev.synod.app.local.LocalCluster;
import dev.synod.app.local.LocalNode;
import dev.synod.cluster.Synod;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.PoisonPill;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.cluster.Cluster;
import org.apache.pekko.cluster.sharding.typed.javadsl.ClusterSharding;
import org.apache.pekko.cluster.sharding.typed.javadsl.Entity;
import org.apache.pekko.cluster.sharding.typed.javadsl.EntityTypeKey;
import org.apache.pekko.cluster.singleton.ClusterSingletonManager;
import org.apache.pekko.cluster.singleton.ClusterSingletonManagerSettings;
import org.apache.pekko.cluster.typed.ClusterSingleton;
import org.apache.pekko.cluster.typed.SingletonActor;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** Pekko's own singletons and shards with the include, on three voters and a client. */
@Tag("long")
class DowningProviderTest {
  private static final EntityTypeKey<String> ENTITIES =
      EntityTypeKey.create(String.class, "bank/account");
  private static final List<String> SHARDS = List.of("1", "2", "3", "4", "5", "6");
  private static final List<String> JOBS =
      Stream.concat(Stream.of("typed", "classic"), SHARDS.stream()).toList();

  @Test
  void onlyWhoeverIsCutOffIsDownedAndNoWriteIsStale(
      @TempDir(cleanup = CleanupMode.ON_SUCCESS) Path home) {
    var store = new TokenStore(home.resolve("store").toString());
    try (var cluster = new LocalCluster(home, "a", "b", "c")) {
      LocalNode client = cluster.addClient("client");
      LocalNode a = cluster.node("a");
      List<LocalNode> others = List.of(cluster.node("b"), cluster.node("c"));
      cluster.configure("include required(classpath(\"synod-failover.conf\"))");
      cluster.configure(Members.TEST_MODE);
      cluster.start(cluster.nodes());
      cluster.awaitMembers();
      cluster.awaitReady();
      cluster.nodes().forEach(node -> node.get(system -> startApplication(system, store)));
      awaitAll(store, write -> true);

      long token = store.awaitNext("typed", write -> write.node().equals("a")).token();
      others.forEach(LocalNode::pause);
      LocalCluster.await("a to miss both", () -> a.get(DowningProviderTest::unreachable) >= 2);
      LocalCluster.await("a to lose its lease", () -> !a.get(DowningProviderTest::holdsSingleton));
      others.forEach(LocalNode::resume);
      awaitAll(store, write -> write.token() > token);
      LocalCluster.await("all to be reachable", () -> a.get(DowningProviderTest::unreachable) == 0);
      cluster.awaitMembers();

      CompletableFuture<Boolean> clientDowned = Members.downed(client);
      Members.cut(List.of(client), List.of(cluster.node("c")));
      assertThat(clientDowned.join()).isTrue();
      client.kill();
      cluster.awaitMembers();
      awaitAll(store, write -> !write.node().equals("client"));

      CompletableFuture<Boolean> oldestDowned = Members.downed(a);
      Members.cut(List.of(a), others);
      cluster.awaitMembers(others);
      awaitAll(store, write -> !write.node().equals("a"));
      assertThat(oldestDowned).as("a member that has not heard of its eviction").isNotDone();
      Members.heal(List.of(a), others);
      assertThat(oldestDowned.join()).isTrue();

      assertThat(store.refused()).isEmpty();
    }
  }

  private static void awaitAll(TokenStore store, Predicate<Write> wanted) {
    JOBS.forEach(job -> store.awaitNext(job, wanted));
  }

  private static boolean startApplication(ActorSystem<?> system, TokenStore store) {
    ClusterSingleton.get(system)
        .init(SingletonActor.of(Scheduler.underPekko("typed", store), "billing"));
    ((ExtendedActorSystem) system.classicSystem())
        .systemActorOf(
            ClusterSingletonManager.props(
                Adapter.props(() -> Scheduler.underPekko("classic", store)),
                PoisonPill.getInstance(),
                ClusterSingletonManagerSettings.create(system.classicSystem())),
            "classic");
    ClusterSharding sharding = ClusterSharding.get(system);
    sharding.init(Entity.of(ENTITIES, entity -> Scheduler.underPekko(entity.getEntityId(), store)));
    Duration interval = Duration.ofMillis(250);
    system
        .scheduler()
        .scheduleWithFixedDelay(
            interval,
            interval,
            () -> SHARDS.forEach(id -> sharding.entityRefFor(ENTITIES, id).tell("wake")),
            system.executionContext());
    return true;
  }

  private static int unreachable(ActorSystem<?> system) {
    return Cluster.get(system).state().getUnreachable().size();
  }

  private static boolean holdsSingleton(ActorSystem<?> system) {
    return Synod.get(system).fencingToken(Application.SINGLETON_LEASE).isPresent();
  }
}
