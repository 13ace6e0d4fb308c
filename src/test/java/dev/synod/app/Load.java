package dev.synod.app;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.app.local.LocalCluster;
import dev.synod.app.local.LocalNode;
import dev.synod.app.local.NodeGoneException;
import dev.synod.cluster.Synod;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.OutcomeUnknownException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.pekko.ConfigurationException;

/** Concurrent appends and reads on a {@link Ledger}, through every running node. */
final class Load {
  private static final int MAX_CALLS = 40_000;
  private static final int IN_FLIGHT_PER_NODE = 16;
  private static final int ROUND_MILLIS = 40;
  private static final Duration TIMEOUT = Duration.ofSeconds(3);

  private final LocalCluster cluster;
  private final LedgerHistory history = new LedgerHistory();
  private final Map<LocalNode, Semaphore> windows = new ConcurrentHashMap<>();
  private final Queue<Throwable> surprises = new ConcurrentLinkedQueue<>();
  private final AtomicInteger calls = new AtomicInteger();

  /** Takes a cluster that has not started. */
  Load(LocalCluster cluster) {
    this.cluster = cluster;
    cluster.configure("include required(classpath(\"seats.conf\"))");
    // Small, so that restarts and newcomers meet snapshots.
    cluster.configure("synod.snapshot-after = 16KiB");
    cluster.onStart(Ledger::on);
  }

  /** Runs the faults under load. Then checks all calls so far against every node's ledger. */
  void during(Runnable faults) {
    var timer = Executors.newSingleThreadScheduledExecutor();
    var rounds = timer.scheduleWithFixedDelay(this::round, 0, ROUND_MILLIS, MILLISECONDS);
    try {
      awaitProgress();
      faults.run();
      cluster.awaitReady();
      awaitProgress();
      assertThat(rounds.isDone()).as("the load has failed").isFalse();
    } catch (RuntimeException e) {
      throw new AssertionError(
          cluster.running().stream().map(Load::statusOf).toList().toString(), e);
    } finally {
      timer.shutdown();
    }
    LocalCluster.await("the last answers", () -> timer.isTerminated() && isIdle());
    assertThat(surprises).isEmpty();
    cluster.running().forEach(node -> history.check(ledgerOf(node)));
  }

  /** Waits for some appends that begin from now on to be acknowledged. */
  void awaitProgress() {
    int now = history.invoke();
    LocalCluster.await("appends to succeed", () -> history.appendsAfter(now) >= 20);
  }

  private void round() {
    for (LocalNode node : cluster.running()) {
      // A paused node keeps some calls to answer when it wakes, and holds up no others.
      Semaphore window = windows.computeIfAbsent(node, n -> new Semaphore(IN_FLIGHT_PER_NODE));
      if (calls.get() < MAX_CALLS && window.tryAcquire()) {
        calls.incrementAndGet();
        var call = ThreadLocalRandom.current().nextBoolean() ? append(node) : count(node);
        var unused =
            call.exceptionally(this::noteUnlessExpected).whenComplete((r, e) -> window.release());
      }
    }
  }

  private CompletableFuture<Void> append(LocalNode node) {
    int token = history.invoke();
    return node.call(system -> Ledger.on(system).ask(new Ledger.Append(token), TIMEOUT))
        .whenComplete(
            (position, failure) -> {
              if (failure instanceof NotAppliedException) {
                history.notApplied(token);
              }
            })
        .thenAccept(position -> history.appended(token, (Integer) position));
  }

  private CompletableFuture<Void> count(LocalNode node) {
    int invoked = history.invoke();
    return node.call(system -> Ledger.on(system).query(new Ledger.Count(), TIMEOUT))
        .thenAccept(count -> history.counted(invoked, (Integer) count));
  }

  /** A node that has refused to start answers every call with its ConfigurationException. */
  private Void noteUnlessExpected(Throwable failure) {
    Throwable cause = failure.getCause();
    if (!(cause instanceof NotAppliedException
        || cause instanceof OutcomeUnknownException
        || cause instanceof NodeGoneException
        || cause instanceof ConfigurationException)) {
      surprises.add(failure);
    }
    return null;
  }

  private boolean isIdle() {
    return windows.values().stream().allMatch(w -> w.availablePermits() == IN_FLIGHT_PER_NODE);
  }

  private static String statusOf(LocalNode node) {
    return node.call(
            system -> CompletableFuture.completedFuture(Synod.get(system).status().toString()))
        .completeOnTimeout(node + " does not answer", 5000, MILLISECONDS)
        .exceptionally(Throwable::toString)
        .join();
  }

  private static List<Integer> ledgerOf(LocalNode node) {
    return node.call(
            system ->
                Ledger.on(system)
                    .query(new Ledger.ReadAll(), Duration.ofSeconds(60))
                    .thenApply(all -> ((Ledger.Tokens) all).tokens()))
        .join();
  }
}
