package dev.synod.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.ConfigFactory;
import dev.synod.internal.Tuning;
import dev.synod.internal.log.ReplicaReport;
import dev.synod.internal.node.Node;
import dev.synod.machine.MachineRef;
import dev.synod.status.GroupStatus;
import dev.synod.status.NodeStatus;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.ActorHost;
import dev.synod.testkit.internal.runtime.SimulatedProcess.Crash;
import dev.synod.testkit.internal.runtime.SimulatedRuntime;
import dev.synod.testkit.internal.runtime.Simulation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.pekko.Done;
import org.apache.pekko.serialization.JSerializer;

/** The verbs of a scripted run in which each node has its own release of the {@link Till}. */
final class Deployment {
  static final String MACHINE = "till";
  static final Duration PATIENCE = ofSeconds(10);
  static final int SNAPSHOT_AFTER = 20_000;
  static final String PADDING = "-".repeat(2000);
  static final String[] ALL = {"a", "b", "c"};

  /** Serializers are shared by all processes, so the one for tills looks its release up here. */
  private static final Map<String, Till> RELEASES = new HashMap<>();

  private static final SimulatedRuntime RUNTIME =
      new SimulatedRuntime(
          ConfigFactory.parseString(
              """
              pekko.actor.serializers.till = "%s"
              pekko.actor.serialization-bindings { "%s" = till }
              """
                  .formatted(TillSerializer.class.getName(), Till.Stored.class.getName())));

  private static final Tuning SMALL =
      Tuning.from(
          ConfigFactory.parseString(
                  "synod { max-command-size = 4000, max-batch-size = 16000, snapshot-after = %d }"
                      .formatted(SNAPSHOT_AFTER))
              .withFallback(ConfigFactory.defaultReference()));

  private final Simulation simulation = RUNTIME.begin(1, false);
  final SimulatedCluster cluster = new SimulatedCluster(simulation, SMALL, ALL.length);
  private final Map<String, List<String>> withdrawals = new HashMap<>();

  /** Voters a, b and c, at rest. Those that are named run the first release. */
  Deployment(String... withMachine) {
    RELEASES.clear();
    Stream.of(withMachine).forEach(name -> RELEASES.put(name, new Till()));
    cluster.onStart(
        running -> {
          Till release = RELEASES.get(running.name());
          if (release != null) {
            running.run(() -> running.node.init(MACHINE, release));
          }
        });
    cluster.onEventOf(
        MACHINE,
        (name, event) -> {
          if (event instanceof ReplicaReport.Withdrawn withdrawn) {
            withdrawalsOf(name).add(withdrawn.reason());
          }
        });
    start(ALL);
    awaitReady(ALL);
    run(ofSeconds(2));
  }

  /** All run the first release, and have checked a balance of 100. */
  static Deployment withBalanceOf100() {
    var deployment = new Deployment(ALL);
    deployment.deposit("a", 100);
    deployment.run(ofSeconds(2));
    return deployment;
  }

  void addClient(String name, Till release) {
    cluster.addClient(name);
    deploy(name, release);
    awaitReady(name);
  }

  void deploy(String name, Till release) {
    crash(name);
    RELEASES.put(name, release);
    start(name);
  }

  void deployWithoutMachine(String name) {
    crash(name);
    RELEASES.remove(name);
    start(name);
  }

  /** One after another, each once the one before is ready. */
  void roll(Supplier<Till> release, String... names) {
    for (String name : names) {
      deploy(name, release.get());
      awaitReady(name);
    }
  }

  void deployAtOnce(Supplier<Till> release) {
    crash(ALL);
    Stream.of(ALL).forEach(name -> deploy(name, release.get()));
  }

  void start(String... names) {
    Stream.of(names).forEach(name -> cluster.node(name).start());
  }

  void crash(String... names) {
    Stream.of(names).forEach(name -> cluster.node(name).process.crash(Crash.KILL));
  }

  void restart(String... names) {
    crash(names);
    start(names);
  }

  void run(Duration duration) {
    simulation.runFor(duration);
  }

  void await(String what, BooleanSupplier condition) {
    if (!simulation.runUntil(condition, PATIENCE)) {
      throw new AssertionError(
          "Not in time: "
              + what
              + cluster.running().stream().map(r -> "\n" + r.node.status()).toList());
    }
  }

  <T> T await(CompletableFuture<T> call) {
    assertThat(simulation.runUntil(call::isDone, PATIENCE.multipliedBy(2))).as("done").isTrue();
    return call.join();
  }

  Throwable failureOf(CompletableFuture<?> call) {
    Throwable failure = await(call.handle((value, thrown) -> thrown));
    assertThat(failure).as("the call's failure").isNotNull();
    return failure instanceof CompletionException
        ? Objects.requireNonNull(failure.getCause())
        : failure;
  }

  <T> CompletableFuture<T> call(String at, Function<Node, CompletionStage<T>> call) {
    SimulatedNode.Running running = running(at);
    return CompletableFuture.supplyAsync(() -> call.apply(running.node), running::run)
        .thenCompose(result -> result);
  }

  CompletableFuture<Long> ask(String at, Object command) {
    return call(at, node -> till(at, node).ask(command, PATIENCE));
  }

  MachineRef<Object, Long> till(String at, Node node) {
    return node.init(MACHINE, Objects.requireNonNull(RELEASES.get(at)));
  }

  long deposit(String at, long amount) {
    return await(ask(at, new Till.Deposit(amount)));
  }

  /** Writes enough for a snapshot. */
  void fill(String at) {
    for (int bytes = 0; bytes < 1.5 * SNAPSHOT_AFTER; bytes += PADDING.length()) {
      await(ask(at, PADDING));
    }
    run(ofSeconds(2));
  }

  CompletableFuture<Done> skip(long slot) {
    return skip(slot, 0);
  }

  CompletableFuture<Done> skip(long slot, int command) {
    return call("a", node -> node.skipCommand(MACHINE, slot, command, PATIENCE));
  }

  CompletableFuture<Done> repair(String source) {
    return call("a", node -> node.repair(MACHINE, source, PATIENCE));
  }

  /** Each of these has a replica of its own that serves this balance, and goes on doing so. */
  void assertServe(long balance, String... names) {
    awaitReady(names);
    for (String name : names) {
      await(name + " serves", () -> problem(name).isEmpty());
    }
    // Long enough for a check, and for a caller to return to its own node's replica.
    run(ofSeconds(6));
    for (String name : names) {
      long found = await(call(name, node -> till(name, node).query("balance", PATIENCE)));
      assertThat(found).as("the balance at " + name).isEqualTo(balance);
      assertThat(problem(name)).as("the problem of " + name).isEmpty();
      assertThat(status(name).ready()).as(name + " is ready").isTrue();
      assertThat(group(name).applied()).isEqualTo(group(name).decided());
    }
  }

  void awaitReady(String... names) {
    for (String name : names) {
      await(name + " is ready", () -> status(name).ready());
    }
  }

  /** Not for a single step, since a rollout would go on. */
  void assertNeverReady(String name) {
    assertThat(simulation.runUntil(() -> status(name).ready(), ofSeconds(6)))
        .as("%s is ready: %s", name, status(name))
        .isFalse();
  }

  void awaitProblem(String text, String... names) {
    for (String name : names) {
      await(name + " says " + text, () -> problem(name).contains(text));
    }
  }

  String problem(String name) {
    return groups(name, MACHINE).flatMap(group -> group.problem().stream()).findAny().orElse("");
  }

  /** Each reason for which that node's replica has not served. */
  List<String> withdrawalsOf(String name) {
    return withdrawals.computeIfAbsent(name, unused -> new ArrayList<>());
  }

  SimulatedNode.Running running(String name) {
    return cluster.node(name).running().orElseThrow();
  }

  NodeStatus status(String name) {
    return running(name).node.status();
  }

  GroupStatus group(String name) {
    return groups(name, MACHINE).findAny().orElseThrow();
  }

  Stream<GroupStatus> groups(String name, String machine) {
    return status(name).groups().stream().filter(group -> group.name().equals(machine));
  }

  public static final class TillSerializer extends JSerializer {
    @Override
    public int identifier() {
      return 4712;
    }

    @Override
    public boolean includeManifest() {
      return false;
    }

    @Override
    public byte[] toBinary(Object value) {
      return release().write((Till.Stored) value).getBytes(UTF_8);
    }

    @Override
    public Object fromBinaryJava(byte[] bytes, Class<?> manifest) {
      return release().read(new String(bytes, UTF_8));
    }

    private static Till release() {
      String node = Objects.requireNonNull(ActorHost.runningOnThisThread()).process().name();
      return Objects.requireNonNull(RELEASES.get(node));
    }
  }
}
