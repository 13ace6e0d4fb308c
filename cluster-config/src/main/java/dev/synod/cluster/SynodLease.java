package dev.synod.cluster;

import dev.synod.cluster.internal.config.LeaseConfig;
import dev.synod.cluster.internal.failover.LeaseUser;
import dev.synod.cluster.internal.failover.PekkoCluster;
import dev.synod.cluster.internal.failover.PekkoSingleton;
import dev.synod.internal.builtin.lease.LeaseOwner;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.apache.pekko.Done;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.cluster.Cluster;
import org.apache.pekko.coordination.lease.LeaseException;
import org.apache.pekko.coordination.lease.LeaseSettings;
import org.apache.pekko.coordination.lease.LeaseTimeoutException;
import org.apache.pekko.coordination.lease.TimeoutSettings;
import org.apache.pekko.coordination.lease.javadsl.Lease;

/**
 * The Pekko lease that {@code synod.lease} names. Get one from Pekko's {@code LeaseProvider}.
 *
 * <p>Each instance is an owner of its own, whatever its owner name: it excludes all others in this
 * JVM, in other JVMs, and in a later run of this one.
 */
public final class SynodLease extends Lease {
  private static final int MAX_QUOTED_CHARS = 500;

  private final LeaseSettings settings;
  private final LeaseOwner owner;
  private final LeaseUser user;

  /** Present if this lease is all that keeps one of Pekko's singletons from its successor. */
  private final Optional<PekkoSingleton> singleton;

  private long acquires;

  /** Completes when Pekko next shows that the shard or singleton has stopped. */
  private final AtomicReference<CompletableFuture<Done>> stopped =
      new AtomicReference<>(new CompletableFuture<>());

  /** Called by {@code LeaseProvider}. */
  public SynodLease(LeaseSettings settings, ExtendedActorSystem system) {
    TimeoutSettings timeouts = settings.timeoutSettings();
    var timing =
        LeaseConfig.timing(
            timeouts.getHeartbeatTimeout(),
            timeouts.getHeartbeatInterval(),
            timeouts.getOperationTimeout());
    this.settings = settings.withTimeoutSettings(timeouts.withHeartbeatInterval(timing.interval()));
    user = LeaseUser.of(settings.leaseName(), system.provider().rootPath());
    singleton =
        user == LeaseUser.SINGLETON && SynodDowningProvider.isChosen(system.settings().config())
            ? Optional.of(
                new PekkoSingleton(
                    system,
                    LeaseUser.managerOf(settings.leaseName(), system.provider().rootPath())))
            : Optional.empty();
    boolean actsForMember = user != LeaseUser.OTHER && system.settings().HasCluster();
    String member = actsForMember ? PekkoCluster.idOf(Cluster.get(system).selfUniqueAddress()) : "";
    owner = Synod.get(system).leases().owner(settings.leaseName(), timing, "", member);
  }

  @Override
  public LeaseSettings getSettings() {
    return settings;
  }

  @Override
  public CompletionStage<Boolean> acquire() {
    return inPekkosTerms("acquire", owner.acquire(null));
  }

  @Override
  public synchronized CompletionStage<Boolean> acquire(
      Consumer<Optional<Throwable>> leaseLostCallback) {
    acquires++;
    // The callbacks of Pekko's own users only send a message.
    var next =
        user == LeaseUser.OTHER
            ? CompletableFuture.completedFuture(Done.done())
            : new CompletableFuture<Done>();
    stopped.getAndSet(next).complete(Done.done());
    return inPekkosTerms(
        "acquire",
        owner.acquireWith(
            reason -> {
              Runnable tellLoss =
                  () -> leaseLostCallback.accept(Optional.of(new LeaseException(reason)));
              tellLoss.run();
              // Half of the fifth that remains until the lease expires.
              Duration grace = settings.timeoutSettings().getHeartbeatTimeout().dividedBy(10);
              singleton.ifPresent(actor -> actor.stopAfter(grace, this::checkLease, tellLoss));
              return next;
            }));
  }

  @Override
  public synchronized CompletionStage<Boolean> release() {
    if (singleton.isEmpty()) {
      return releaseNow();
    }
    long latest = acquires;
    var ended = new CompletableFuture<Done>();
    singleton.get().whenStopped(() -> ended.complete(Done.done()));
    return ended.thenCompose(done -> releaseUnlessAskedAgain(latest));
  }

  private synchronized CompletionStage<Boolean> releaseUnlessAskedAgain(long latest) {
    return acquires == latest ? releaseNow() : CompletableFuture.completedFuture(true);
  }

  private CompletionStage<Boolean> releaseNow() {
    if (user == LeaseUser.SHARD || singleton.isPresent()) {
      Objects.requireNonNull(stopped.get()).complete(Done.done());
    }
    return inPekkosTerms("release", owner.release());
  }

  @Override
  public boolean checkLease() {
    return owner.token().isPresent();
  }

  private CompletionStage<Boolean> inPekkosTerms(String verb, CompletionStage<Boolean> call) {
    // A derived stage would hand Scala callers the failure inside a CompletionException.
    var result = new CompletableFuture<Boolean>();
    call.whenComplete(
        (value, failure) -> {
          if (failure == null) {
            result.complete(value);
            return;
          }
          String message =
              "Cannot %s the lease \"%s\". %s".formatted(verb, quotedName(), failure.getMessage());
          result.completeExceptionally(
              failure instanceof TimeoutException
                  ? new LeaseTimeoutException(message)
                  : new LeaseException(message));
        });
    return result;
  }

  /** Singleton and Sharding log a failure at each retry, so a huge name is cut short. */
  private String quotedName() {
    String name = settings.leaseName();
    return name.length() <= MAX_QUOTED_CHARS ? name : name.substring(0, MAX_QUOTED_CHARS) + "...";
  }
}
