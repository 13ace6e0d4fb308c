package dev.synod.app.lease;

import static dev.synod.app.lease.Tenures.Kind.START;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.app.example.Seats;
import dev.synod.app.local.LocalCluster;
import dev.synod.app.local.LocalNode;
import dev.synod.cluster.Synod;
import dev.synod.machine.MachineRef;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.coordination.lease.javadsl.Lease;
import org.apache.pekko.coordination.lease.javadsl.LeaseProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** Stops and starts each of three JVMs in turn, as a deployment does, while calls go on. */
@Tag("long")
class RollingRestartTest {
  private static final int MAX_ROUNDS = 5000;
  private static final int MAX_IN_FLIGHT = 16;
  private static final Duration PATIENT = Duration.ofSeconds(60);

  /** So that nothing times out merely because the machine is busy. */
  private static final String PATIENT_SETTINGS =
      """
      synod.lease { heartbeat-timeout = 60s, lease-operation-timeout = 60s }
      pekko.coordinated-shutdown.phases {
        cluster-sharding-shutdown-region.timeout = 40s
        cluster-exiting.timeout = 40s
      }
      """;

  /** As behind a load balancer, a node gets no new calls once it is about to stop. */
  private final Set<LocalNode> inService = ConcurrentHashMap.newKeySet();

  private final Set<Call> inFlight = ConcurrentHashMap.newKeySet();
  private final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();
  private final Set<Integer> shardsHeardFrom = ConcurrentHashMap.newKeySet();
  private final AtomicInteger successes = new AtomicInteger();
  private int rounds;

  private record Call(LocalNode node, CompletableFuture<?> result) {}

  @Test
  void noCallFailsAndNoEntityRunsTwice(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path home) {
    var tenures = new Tenures(home.resolve("tenures"));
    ScheduledExecutorService load = Executors.newSingleThreadScheduledExecutor();
    try (var cluster = new LocalCluster(home, "a", "b", "c")) {
      cluster.configure("include required(classpath(\"seats.conf\"))");
      cluster.configure(PATIENT_SETTINGS);
      cluster.onStart(RollingRestartTest::seats);
      Application.install(cluster, tenures);
      Application.installSharding(cluster, tenures);
      cluster.start(cluster.nodes());
      putInService(cluster);
      var running = load.scheduleWithFixedDelay(this::round, 0, 100, MILLISECONDS);
      awaitProgress();

      for (LocalNode node : cluster.nodes()) {
        takeOutOfService(node);
        node.stop();
        cluster.start(node);
        putInService(cluster);
        awaitProgress();
      }

      assertThat(running.isDone()).isFalse();
      cluster.nodes().forEach(this::takeOutOfService);
      assertThat(failures).isEmpty();
      tenures.await(
          START, e -> e.lease().equals(Application.SINGLETON_LEASE) && e.node().equals("c"));
      tenures.assertOneAtATime();
      assertThat(tenures.events())
          .filteredOn(event -> event.kind() == START && event.lease().contains("-shard-"))
          .hasSizeGreaterThanOrEqualTo(2 * Application.SHARDS);
    } finally {
      load.shutdownNow();
    }
  }

  private void putInService(LocalCluster cluster) {
    cluster.awaitMembers();
    cluster.awaitReady();
    inService.addAll(cluster.nodes());
  }

  private void takeOutOfService(LocalNode node) {
    synchronized (this) {
      inService.remove(node);
    }
    LocalCluster.await(
        node + " to answer", () -> inFlight.stream().noneMatch(call -> call.node().equals(node)));
  }

  private void awaitProgress() {
    int before = successes.get();
    shardsHeardFrom.clear();
    LocalCluster.await(
        "calls to succeed and every shard to answer",
        () -> successes.get() > before + 10 && shardsHeardFrom.size() == Application.SHARDS);
  }

  private synchronized void round() {
    List<LocalNode> nodes = List.copyOf(inService);
    if (nodes.isEmpty() || inFlight.size() > MAX_IN_FLIGHT || rounds == MAX_ROUNDS) {
      return;
    }
    int number = rounds++;
    LocalNode node = nodes.get(number % nodes.size());
    String order = "order-" + number;
    mustSucceed(
        node, node.call(s -> seats(s).ask(new Seats.Reserve(order), PATIENT).thenApply(r -> true)));
    mustSucceed(node, node.call(system -> acquireAndRelease(system, order)));
    int shard = number % Application.SHARDS;
    // Sharding itself delivers at most once, so a ping may be lost as its shard moves.
    var unused =
        node.call(system -> Application.ping(system, shard, PATIENT))
            .thenRun(() -> shardsHeardFrom.add(shard));
  }

  private static MachineRef<Seats.Command, Seats.Reply> seats(ActorSystem<?> system) {
    return Synod.get(system).init("seats", new Seats());
  }

  private static CompletionStage<Boolean> acquireAndRelease(ActorSystem<?> system, String name) {
    Lease lease = LeaseProvider.get(system).getLease(name, "synod.lease", "owner");
    return lease.acquire().thenCompose(held -> lease.release().thenApply(free -> held && free));
  }

  private void mustSucceed(LocalNode node, CompletableFuture<Boolean> result) {
    var call = new Call(node, result);
    inFlight.add(call);
    var unused =
        result.whenComplete(
            (succeeded, failure) -> {
              if (failure == null && succeeded) {
                successes.incrementAndGet();
              } else {
                failures.add(failure == null ? new AssertionError("A lease was refused") : failure);
              }
              inFlight.remove(call);
            });
  }
}
