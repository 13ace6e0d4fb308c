package dev.synod.cluster;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;
import org.apache.pekko.actor.ActorSystem;

/**
 * True while calls from this node can be expected to succeed. For Pekko Management:
 *
 * <pre>{@code
 * pekko.management.health-checks.readiness-checks.synod = "dev.synod.cluster.SynodReadinessCheck"
 * }</pre>
 */
public final class SynodReadinessCheck implements Supplier<CompletionStage<Boolean>> {
  private final Synod synod;

  /** Called by Pekko Management. */
  public SynodReadinessCheck(ActorSystem system) {
    synod = Synod.get(system);
  }

  @Override
  public CompletionStage<Boolean> get() {
    return CompletableFuture.completedFuture(synod.status().ready());
  }
}
