package dev.synod.testkit;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.ConfigFactory;
import dev.synod.internal.Tuning;
import dev.synod.internal.client.MachineClient;
import dev.synod.internal.events.EventReader;
import dev.synod.internal.events.Page;
import dev.synod.machine.AtOffset;
import dev.synod.machine.MachineRef;
import dev.synod.paxos.Message;
import dev.synod.status.GroupStatus;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.SimulatedProcess.Crash;
import dev.synod.testkit.internal.runtime.SimulatedRuntime;
import dev.synod.testkit.internal.runtime.Simulation;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The verbs of a scripted run in which three voters and a client use a {@link Scripted} machine.
 */
final class Audience {
  static final String MACHINE = "scripted";
  static final String CLIENT = "client";
  static final String[] VOTERS = {"a", "b", "c"};
  private static final Duration PATIENCE = ofSeconds(20);
  private static final SimulatedRuntime RUNTIME = new SimulatedRuntime(ConfigFactory.empty());

  final SimulatedCluster cluster;

  /** What each node runs from its next start on. One that has nothing does not run the machine. */
  final Map<String, Scripted> code = new HashMap<>();

  /** All that was sent about the machine. */
  final List<Message> sent = new ArrayList<>();

  private final Simulation simulation = RUNTIME.begin(1, false);

  Audience(String settings) {
    var tuning =
        Tuning.from(
            ConfigFactory.parseString("synod { " + settings + " }")
                .withFallback(ConfigFactory.defaultReference()));
    cluster = new SimulatedCluster(simulation, tuning, VOTERS.length);
    cluster.addClient(CLIENT);
    cluster.encodeMessages();
    cluster.nodes().forEach(node -> code.put(node.name(), new Scripted()));
    cluster.onStart(
        running -> {
          if (code.containsKey(running.name())) {
            running.run(() -> machineAt(running.name()));
          }
        });
    cluster.onSend(
        (sender, envelope) -> {
          if (envelope.group().equals(MACHINE)) {
            sent.add(envelope.message());
          }
        });
    cluster.startAll();
    write(CLIENT, "");
    run(ofSeconds(3));
  }

  /** A reader that takes each page as it comes, unless it is paused. */
  final class Reader implements EventReader.Listener {
    final List<Object> events = new ArrayList<>();
    @Nullable RuntimeException failure;
    long offset;
    boolean paused;
    private final EventReader reader;

    private Reader(String at, long after) {
      offset = after;
      reader = ((MachineClient<?, ?>) machineAt(at)).events().open(this);
      reader.want(after);
    }

    @Override
    public void page(Page page) {
      assertThat(page.after()).isEqualTo(offset);
      while (offset < page.last()) {
        events.add(page.event(++offset));
      }
      if (!paused) {
        reader.want(offset);
      }
    }

    @Override
    public void failed(RuntimeException cause) {
      failure = cause;
    }

    void resume() {
      paused = false;
      reader.want(offset);
    }

    void close() {
      reader.close();
    }

    /** It has had these, and a while later no more. */
    void expect(Object... expected) {
      await("the events", () -> events.size() >= expected.length || failure != null);
      run(ofSeconds(1));
      assertThat(failure).isNull();
      assertThat(events).containsExactly(expected);
    }

    RuntimeException awaitFailure() {
      await("the reader fails", () -> failure != null);
      return Objects.requireNonNull(failure);
    }
  }

  Reader read(String at, long after) {
    return await(call(at, () -> CompletableFuture.completedFuture(new Reader(at, after))));
  }

  MachineRef<String, String> machineAt(String node) {
    return running(node).node.init(MACHINE, Objects.requireNonNull(code.get(node)));
  }

  <T> CompletableFuture<T> call(String at, Supplier<CompletionStage<T>> call) {
    return CompletableFuture.supplyAsync(call, running(at)::run).thenCompose(result -> result);
  }

  CompletableFuture<String> ask(String at, String command) {
    return call(at, () -> machineAt(at).ask(command, PATIENCE));
  }

  /** Returns the machine's time. */
  Instant write(String at, String command) {
    return Instant.parse(await(ask(at, command)));
  }

  Throwable failureOf(String at, String command) {
    Throwable failure = await(ask(at, command).handle((reply, thrown) -> thrown));
    assertThat(failure).as("the failure of " + command).isNotNull();
    return Objects.requireNonNull(failure.getCause());
  }

  AtOffset<String> queryAtOffset(String at) {
    return await(call(at, () -> machineAt(at).queryAtOffset("count", PATIENCE)));
  }

  /** Writes enough to be cut from the logs, for {@code snapshot-after = 20000}. */
  void fill(String at) {
    for (int count = 0; count < 30; count++) {
      write(at, "#".repeat(2000));
    }
    run(ofSeconds(2));
  }

  String leader() {
    return status(CLIENT).leader().orElseThrow();
  }

  List<String> followers() {
    return Stream.of(VOTERS).filter(voter -> !voter.equals(leader())).toList();
  }

  GroupStatus status(String node) {
    return running(node).node.status().groups().stream()
        .filter(group -> group.name().equals(MACHINE))
        .findFirst()
        .orElseThrow();
  }

  void crash(String... names) {
    Stream.of(names).forEach(name -> cluster.node(name).process.crash(Crash.POWER_CUT));
  }

  void start(String... names) {
    Stream.of(names).forEach(name -> cluster.node(name).start());
  }

  void restart(String... names) {
    crash(names);
    start(names);
    for (String name : names) {
      await(name + " is ready", () -> running(name).node.status().ready());
    }
    run(ofSeconds(3));
  }

  void run(Duration duration) {
    simulation.runFor(duration);
  }

  Duration timeUntil(String what, BooleanSupplier condition) {
    long start = simulation.now();
    await(what, condition);
    return Duration.ofNanos(simulation.now() - start);
  }

  void await(String what, BooleanSupplier condition) {
    assertThat(simulation.runUntil(condition, PATIENCE)).as(what).isTrue();
  }

  <T> T await(CompletableFuture<T> call) {
    assertThat(simulation.runUntil(call::isDone, PATIENCE.multipliedBy(2))).as("done").isTrue();
    return call.join();
  }

  SimulatedNode.Running running(String name) {
    return cluster.node(name).running().orElseThrow();
  }
}
