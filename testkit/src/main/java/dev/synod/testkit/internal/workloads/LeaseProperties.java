package dev.synod.testkit.internal.workloads;

import dev.synod.internal.builtin.lease.LeaseOwner;
import dev.synod.internal.builtin.lease.LeaseTiming;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Checks at every step, in true time, that a lease has at most one holder, that its tokens grow,
 * and that a holder hears of its loss before the next one has it, unless it was paused.
 */
public final class LeaseProperties {
  /** How long a process that wakes from a pause may take to report a loss. */
  private static final long WAKING_NANOS = Duration.ofMillis(100).toNanos();

  /** The part of its timeout for which a holder may rely on a renewal. */
  private static final double HOLD_SHARE = 0.8;

  private static final long ROUNDING_NANOS = 1000;

  /** An application's use of one {@link LeaseOwner}. Its calls run in its own process. */
  public final class Contender {
    public final SimulatedNode.Running at;
    final String name;
    private final LeaseOwner owner;
    private final LeaseTiming timing;
    private boolean believes;
    private int releases;
    private int losses;
    private long interruptions;
    private long pausedAt = Long.MIN_VALUE / 2;

    private Contender(SimulatedNode.Running at, String name, LeaseTiming timing) {
      this.at = at;
      this.name = name;
      this.timing = timing;
      owner = at.node.leases().owner(name, timing);
    }

    public OptionalLong token() {
      return owner.token();
    }

    boolean holds() {
      return at.home.isAlive() && token().isPresent();
    }

    public int losses() {
      return losses;
    }

    public CompletionStage<Boolean> acquire() {
      return call("acquire", this::startAcquire);
    }

    public CompletionStage<Boolean> release() {
      return call(
          "release",
          () -> {
            believes = false;
            releases++;
            return owner.release();
          });
    }

    private void notePause() {
      if (!at.home.isRunning() || at.home.interruptions() != interruptions) {
        interruptions = at.home.interruptions();
        pausedAt = cluster.simulation.now();
      }
    }

    private CompletionStage<Boolean> startAcquire() {
      int releasesBefore = releases;
      var granted = new AtomicBoolean();
      return owner
          .acquire(reason -> uponLost(granted, reason))
          .thenApply(
              acquired -> {
                granted.set(acquired);
                believes |= acquired && releases == releasesBefore;
                return acquired;
              });
    }

    private void uponLost(AtomicBoolean granted, String reason) {
      if (reason.startsWith("The voters expired")) {
        cluster.violate("The voters expired %s while %s could still rely on it", name, at.name());
      }
      cluster.count("lease lost");
      requests.noteLoss(owner.id);
      believes = false;
      losses++;
      if (!granted.getAndSet(false)) {
        cluster.violate("%s hears twice, or before its grant, that it lost %s", at.name(), name);
      }
    }

    private CompletionStage<Boolean> call(String what, Supplier<CompletionStage<Boolean>> call) {
      var result = new CompletableFuture<Boolean>();
      at.run(
          () ->
              CallChecks.whenComplete(
                  cluster,
                  at,
                  timing.operationTimeout(),
                  call.get(),
                  (value, failure) -> {
                    if (failure == null) {
                      result.complete(value);
                    } else {
                      Throwable cause = failure.getCause() == null ? failure : failure.getCause();
                      String how = cause instanceof TimeoutException ? "timed out" : "failed";
                      cluster.count("lease " + what + " " + how);
                      result.completeExceptionally(cause);
                    }
                  }));
      return result;
    }
  }

  private static final class Contest {
    final List<Contender> contenders = new ArrayList<>();
    @Nullable Contender lastHolder;
    long lastToken;
  }

  private final SimulatedCluster cluster;
  private final LeaseRequests requests;
  private final Map<String, Contest> contests = new LinkedHashMap<>();

  public LeaseProperties(SimulatedCluster cluster) {
    this.cluster = cluster;
    requests = new LeaseRequests(cluster);
    cluster.checkAtEveryStep(() -> contests.values().forEach(this::check));
  }

  public Contender contender(SimulatedNode.Running at, String name, LeaseTiming timing) {
    var contender = new Contender(at, name, timing);
    contests.computeIfAbsent(name, unused -> new Contest()).contenders.add(contender);
    return contender;
  }

  private void check(Contest contest) {
    contest.contenders.removeIf(contender -> !contender.at.home.isAlive());
    Contender holder = null;
    for (Contender contender : contest.contenders) {
      contender.notePause();
      if (contender.holds()) {
        if (holder != null) {
          cluster.violate(
              "%s and %s both hold %s", holder.at.name(), contender.at.name(), holder.name);
        }
        holder = contender;
      }
    }
    if (holder != null) {
      checkDeadline(holder);
      checkToken(contest, holder);
      checkOthersKnow(contest, holder);
    }
  }

  /** Stricter than an overlap, which also needs a rival that asks at the right moment. */
  private void checkDeadline(Contender holder) {
    long since = cluster.simulation.now() - requests.latestDecidedOf(holder.at.name());
    if (since * holder.at.home.clockRate()
        > holder.timing.timeout().toNanos() * HOLD_SHARE + ROUNDING_NANOS) {
      cluster.violate(
          "%s still holds %s, %d ms after it sent its last renewal that was decided",
          holder.at.name(), holder.name, since / 1_000_000);
    }
  }

  private void checkToken(Contest contest, Contender holder) {
    long token = holder.token().orElseThrow();
    if (token > contest.lastToken) {
      cluster.count("lease granted");
    } else if (token < contest.lastToken || !holder.equals(contest.lastHolder)) {
      cluster.violate(
          "%s holds %s with token %d, after token %d",
          holder.at.name(), holder.name, token, contest.lastToken);
    }
    contest.lastToken = token;
    contest.lastHolder = holder;
  }

  private void checkOthersKnow(Contest contest, Contender holder) {
    for (Contender other : contest.contenders) {
      if (other.believes
          && !other.equals(holder)
          && cluster.simulation.now() - other.pausedAt > WAKING_NANOS) {
        cluster.violate(
            "%s holds %s before %s has heard of its loss",
            holder.at.name(), holder.name, other.at.name());
      }
    }
  }
}
