package dev.synod.benchmarks.singleton;

import dev.synod.app.local.LocalCluster;
import dev.synod.app.local.LocalNode;
import dev.synod.benchmarks.harness.Driver;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.pekko.actor.Address;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.cluster.Cluster;
import org.apache.pekko.remote.RemoteActorRefProvider;
import org.apache.pekko.remote.transport.ThrottlerTransportAdapter;
import org.jspecify.annotations.Nullable;

/**
 * One fault on the worst node: it leads Synod, and runs the singleton, the shard coordinator and
 * some of the shards. The time ends when another node's call is answered from a new place.
 */
public final class Outage implements AutoCloseable {
  public enum Fault {
    KILL,
    PARTITION,
    /** A clean shutdown, by SIGTERM. */
    STOP
  }

  /** Its {@code shardsSeconds} is until all shards have answered, and is null without Sharding. */
  public record Result(
      Setup setup, Fault fault, double singletonSeconds, @Nullable Double shardsSeconds) {}

  private final Stage stage = new Stage();
  private final LocalCluster cluster = stage.cluster;
  private final Setup setup;
  private final Fault fault;
  private @Nullable LocalNode victim;

  public Outage(Setup setup, Fault fault) throws IOException {
    this.setup = setup;
    this.fault = fault;
  }

  public void prepare() {
    Setup chosen = setup;
    cluster.configure(setup.settings());
    if (fault == Fault.PARTITION) {
      cluster.configure("pekko.remote.artery.advanced.test-mode = on");
    }
    cluster.start(cluster.nodes());
    cluster.awaitReady();
    LocalNode leader = cluster.leader();
    victim = leader;
    if (hasShards()) {
      formPekkoCluster(leader);
    }
    leader.call(system -> Probe.findSingleton(system, chosen, "")).join();
    for (LocalNode node : cluster.nodes()) {
      String found = node.call(system -> Probe.findSingleton(system, chosen, "")).join();
      require(found.equals(leader.id()), "The singleton moved before the fault");
    }
    if (hasShards()) {
      require(
          othersThan(leader)
              .get(0)
              .call(system -> Probe.findShards(system, ""))
              .join()
              .contains(leader.id()),
          "The leader has no shard");
    }
  }

  private void formPekkoCluster(LocalNode oldest) {
    Address seed = addressOf(oldest);
    join(oldest, seed);
    cluster.awaitMembers(List.of(oldest));
    oldest.get(Probe::startSharding);
    othersThan(oldest).forEach(node -> join(node, seed));
    cluster.awaitMembers();
    cluster.nodes().forEach(node -> node.get(Probe::startSharding));
  }

  private static void join(LocalNode node, Address seed) {
    node.get(
        system -> {
          Cluster.get(system).join(seed);
          return true;
        });
  }

  /** It blocks until the singleton and the shards are back. */
  public Result measure() throws InterruptedException {
    Setup chosen = setup;
    LocalNode struck = Objects.requireNonNull(victim);
    String leftOut = struck.id();
    // The fault falls at a random phase of the heartbeats.
    Driver.pause(ThreadLocalRandom.current().nextDouble(1, 2));
    require(cluster.leader().equals(struck), "The leader changed before the fault");
    LocalNode caller = othersThan(struck).get(0);
    var singleton = endOf(caller.call(system -> Probe.findSingleton(system, chosen, leftOut)));

    long start = System.nanoTime();
    require(!singleton.isDone(), "The singleton moved before the fault");
    switch (fault) {
      case KILL -> struck.kill();
      case PARTITION -> cutOff(struck);
      case STOP -> struck.stop();
    }
    Double shards =
        hasShards()
            ? (endOf(caller.call(system -> Probe.findShards(system, leftOut))).join() - start) / 1e9
            : null;
    return new Result(setup, fault, (singleton.join() - start) / 1e9, shards);
  }

  private static CompletableFuture<Long> endOf(CompletableFuture<?> call) {
    return call.thenApply(answer -> System.nanoTime());
  }

  /** With the command of Pekko's multi-node test kit. In test mode Synod uses Artery alone. */
  @SuppressWarnings("deprecation") // Artery shares it with classic remoting.
  private void cutOff(LocalNode node) {
    List<Address> peers = othersThan(node).stream().map(Outage::addressOf).toList();
    node.get(
        system -> {
          var provider =
              (RemoteActorRefProvider) ((ExtendedActorSystem) system.classicSystem()).provider();
          for (Address peer : peers) {
            provider
                .transport()
                .managementCommand(
                    new ThrottlerTransportAdapter.SetThrottle(
                        peer,
                        ThrottlerTransportAdapter.bothDirection(),
                        ThrottlerTransportAdapter.blackholeThrottleMode()));
          }
          return true;
        });
  }

  private boolean hasShards() {
    return setup != Setup.SYNOD_SINGLETON;
  }

  private List<LocalNode> othersThan(LocalNode node) {
    return cluster.nodes().stream().filter(other -> !other.equals(node)).toList();
  }

  private static Address addressOf(LocalNode node) {
    return new Address("pekko", LocalCluster.SYSTEM_NAME, "127.0.0.1", node.port());
  }

  private static void require(boolean condition, String otherwise) {
    if (!condition) {
      throw new IllegalStateException(otherwise);
    }
  }

  @Override
  public void close() throws IOException {
    stage.close();
  }
}
