package dev.synod.cluster.internal.lifecycle;

import dev.synod.internal.builtin.lease.Leases;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.Done;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.actor.CoordinatedShutdown;

/**
 * Frees what is still held once Sharding and Singleton have stopped. Pekko does not wait for them
 * on a node that was downed, so there the leases are left to expire.
 */
final class LeaseRelease {
  /** Well within the five seconds that Pekko gives the phase. */
  private static final Duration TIMEOUT = Duration.ofSeconds(2);

  private LeaseRelease() {}

  static void onShutdown(ActorSystem system, Leases leases) {
    CoordinatedShutdown shutdown = CoordinatedShutdown.get(system);
    shutdown.addTask(
        CoordinatedShutdown.PhaseClusterShutdown(),
        "synod-release-leases",
        () ->
            shutdown
                    .getShutdownReason()
                    .equals(Optional.of(CoordinatedShutdown.clusterDowningReason()))
                ? CompletableFuture.completedFuture(Done.done())
                : leases.releaseAll(TIMEOUT));
  }
}
