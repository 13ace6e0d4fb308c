package dev.synod.app.lease;

import dev.synod.app.local.LocalCluster;
import dev.synod.app.local.LocalNode;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.actor.Address;
import org.apache.pekko.actor.CoordinatedShutdown;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.cluster.Cluster;
import org.apache.pekko.remote.RemoteActorRefProvider;
import org.apache.pekko.remote.transport.ThrottlerTransportAdapter;
import org.apache.pekko.remote.transport.ThrottlerTransportAdapter.SetThrottle;
import scala.jdk.javaapi.FutureConverters;

/** Pekko Cluster's membership, and the network beneath it. */
final class Members {
  /** What {@link #cut} and {@link #heal} need. */
  static final String TEST_MODE = "pekko.remote.artery.advanced.test-mode = on";

  private Members() {}

  static void join(LocalNode node, LocalNode seed) {
    Address address = addressOf(seed);
    node.get(
        system -> {
          Cluster.get(system).join(address);
          return true;
        });
  }

  /** Makes one side drop all that it sends to, or gets from, the other. */
  static void cut(List<LocalNode> side, List<LocalNode> other) {
    throttle(side, other, true);
  }

  static void heal(List<LocalNode> side, List<LocalNode> other) {
    throttle(side, other, false);
  }

  /** Completes when the node's actor system has ended, with whether it was downed. */
  static CompletableFuture<Boolean> downed(LocalNode node) {
    return node.call(
        system -> {
          CoordinatedShutdown shutdown = CoordinatedShutdown.get(system);
          return system
              .getWhenTerminated()
              .thenApply(done -> shutdown.getShutdownReason().orElseThrow())
              .thenApply(CoordinatedShutdown.clusterDowningReason()::equals);
        });
  }

  /** The command with which Pekko's multi-node test kit makes its partitions. */
  @SuppressWarnings("deprecation") // Artery shares it with classic remoting.
  private static void throttle(List<LocalNode> side, List<LocalNode> other, boolean blackhole) {
    for (LocalNode node : side) {
      for (Address peer : other.stream().map(Members::addressOf).toList()) {
        node.call(
                system -> {
                  var provider = ((ExtendedActorSystem) system.classicSystem()).provider();
                  var command =
                      new SetThrottle(
                          peer,
                          ThrottlerTransportAdapter.bothDirection(),
                          blackhole
                              ? ThrottlerTransportAdapter.blackholeThrottleMode()
                              : ThrottlerTransportAdapter.unthrottledThrottleMode());
                  return FutureConverters.asJava(
                      ((RemoteActorRefProvider) provider).transport().managementCommand(command));
                })
            .join();
      }
    }
  }

  private static Address addressOf(LocalNode node) {
    return new Address("pekko", LocalCluster.SYSTEM_NAME, "127.0.0.1", node.port());
  }
}
