package dev.synod.testkit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.ConfigFactory;
import dev.synod.internal.Tuning;
import dev.synod.internal.snapshot.SnapshotTransfer.Chunk;
import dev.synod.journal.internal.disk.Faults;
import dev.synod.machine.Applied;
import dev.synod.machine.StateMachine;
import dev.synod.machine.StreamingStateMachine;
import dev.synod.status.GroupStatus;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.SimulatedProcess.Crash;
import dev.synod.testkit.internal.runtime.SimulatedRuntime;
import dev.synod.testkit.internal.runtime.Simulation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Snapshots in parts of 64 KiB, on the production journal and snapshot store. */
class SnapshotTest {
  private static final String NAME = "pages";
  private static final int PAGE = 45_000;
  private static final Duration PATIENCE = ofSeconds(60);
  private static final Pattern SET = Pattern.compile("/machine/" + NAME + "\tparts-[0-9]+");
  private static final SimulatedRuntime RUNTIME = new SimulatedRuntime(ConfigFactory.empty());
  private static final Tuning TUNING =
      Tuning.from(
          ConfigFactory.parseString("synod { window-size = 256KiB, snapshot-after = 200KiB }")
              .withFallback(ConfigFactory.defaultReference()));

  /** Keeps its latest five pages, and replies with their hash. */
  private static class Pages implements StreamingStateMachine<String, String, Integer, String> {
    @Override
    public String emptyState() {
      return "";
    }

    @Override
    public Applied<String, Integer> apply(String pages, String page) {
      String latest = (pages + page).substring(pages.length() < 5 * PAGE ? 0 : page.length());
      return Applied.of(latest, latest.hashCode());
    }

    @Override
    public Iterator<String> pieces(String pages) {
      return IntStream.range(0, pages.length() / PAGE)
          .mapToObj(index -> pages.substring(index * PAGE, (index + 1) * PAGE))
          .iterator();
    }

    @Override
    public String addPiece(String pages, String page) {
      return pages + page;
    }
  }

  private static final class ForgetfulPages extends Pages {
    @Override
    public Iterator<String> pieces(String pages) {
      return super.pieces(pages.substring(Math.min(PAGE, pages.length())));
    }
  }

  private Simulation simulation;
  private SimulatedCluster cluster;
  private Supplier<StateMachine<String, String, Integer>> deployed = Pages::new;
  private String expected;

  @Test
  void aCrashAtAnyStepOfASnapshotLosesNothingAndLeavesNothingBehind() {
    int step = 0;
    for (boolean crashed = true; crashed; step++) {
      begin(1);
      write("a", 9);
      var left = new AtomicInteger(step);
      SimulatedNode node = cluster.node("a");
      Crash how = step % 2 == 0 ? Crash.POWER_CUT : Crash.KILL;
      node.process
          .disk()
          .intercept(
              (operation, file) -> {
                if (file.startsWith("snapshots/") && left.getAndDecrement() == 0) {
                  node.process.crash(how);
                }
                return Faults.Outcome.SUCCEED;
              });
      write("a", 1);
      simulation.runFor(ofSeconds(1));
      crashed = left.getAndSet(-1) < 0;

      node.process.crash(Crash.POWER_CUT);
      node.start();
      assertIntactAt("a");
      write("a", 6);
      simulation.runFor(ofSeconds(1));
      assertThat(setsAt("a")).as("step %d", step).hasSize(1);
    }
    assertThat(step).isGreaterThan(15);
  }

  @Test
  void aVoterWithoutTheMachineKeepsThePartsAndServesThem() {
    begin(3, "b");
    cluster.node("c").process.crash(Crash.POWER_CUT);
    write("a", 30);
    simulation.runFor(ofSeconds(3));
    assertThat(setsAt("b")).hasSize(1);

    cluster.node("a").process.crash(Crash.POWER_CUT);
    cluster.node("c").start();
    assertIntactAt("c");
    simulation.runFor(ofSeconds(35));
    assertThat(setsAt("c")).hasSize(1);
  }

  @Test
  void aSnapshotThatAPeerIsFetchingOutlivesANewerOneButNotForEver() {
    begin(3);
    cluster.node("c").process.crash(Crash.POWER_CUT);
    write("a", 12);
    var sources = new ArrayList<String>();
    cluster.onSend(
        (sender, envelope) -> {
          if (envelope.message() instanceof Chunk chunk && !chunk.bytes().isEmpty()) {
            sources.add(chunk.sender().name());
          }
        });
    cluster.node("c").start();
    await("a transfer", () -> !sources.isEmpty());
    cluster.node("c").process.crash(Crash.POWER_CUT);

    write("a", 12);
    simulation.runFor(ofSeconds(1));
    assertThat(setsAt(sources.get(0))).hasSize(2);
    simulation.runFor(ofSeconds(31));
    assertThat(setsAt(sources.get(0))).hasSize(1);
  }

  @Test
  void aStateThatDoesNotReadBackKeepsItsLogUntilAFixedClassIsDeployed() {
    deployed = ForgetfulPages::new;
    begin(1);
    cluster.expectFailuresAt("a");
    write("a", 5);
    simulation.runFor(ofSeconds(1));
    var reported = group("a").problem();

    deployed = Pages::new;
    cluster.node("a").process.crash(Crash.POWER_CUT);
    cluster.node("a").start();
    assertIntactAt("a");
    simulation.runFor(ofSeconds(1));
    assertThat(reported.orElseThrow()).contains("Cannot read back", "pieces");
    assertThat(group("a").problem()).isEmpty();
    assertThat(setsAt("a")).hasSize(1);
  }

  @Test
  void aMissingPartIsReportedAndNeverPassedOver() {
    begin(1);
    write("a", 6);
    simulation.runFor(ofSeconds(1));
    SimulatedNode node = cluster.node("a");
    node.process.crash(Crash.POWER_CUT);
    var damaged = node.process.disk().backUp();
    var files = damaged.directories().get("snapshots").entrySet();
    assertThat(
            files.removeIf(
                file ->
                    file.getKey().endsWith("02")
                        && SET.matcher(new String(file.getValue(), ISO_8859_1)).find()))
        .isTrue();
    node.process.disk().restore(damaged);
    cluster.expectFailuresAt("a");
    node.start();

    await(
        "the report",
        () -> node.status().orElseThrow().storageError().orElse("").contains("Part 1 of"));
    assertThat(group("a").applied()).isZero();
  }

  private void begin(int voters, String... withoutMachine) {
    simulation = RUNTIME.begin(1, false);
    cluster = new SimulatedCluster(simulation, TUNING, voters);
    expected = "";
    cluster.onStart(
        running -> {
          if (!List.of(withoutMachine).contains(running.name())) {
            running.run(() -> running.node.init(NAME, deployed.get()));
          }
        });
    cluster.startAll();
    assertIntactAt("a");
    simulation.runFor(ofSeconds(1));
  }

  /** Five of these pages fill the log. */
  private void write(String at, int pages) {
    for (int count = 0; count < pages; count++) {
      String page = (expected.hashCode() + "-".repeat(PAGE)).substring(0, PAGE);
      expected = new Pages().apply(expected, page).state();
      assertThat(ask(at, page)).isEqualTo(expected.hashCode());
      simulation.runFor(ofMillis(count + 1 < pages ? 100 : 0));
    }
  }

  private void assertIntactAt(String name) {
    assertThat(ask(name, "")).isEqualTo(expected.hashCode());
  }

  private int ask(String at, String command) {
    SimulatedNode.Running running = cluster.node(at).running().orElseThrow();
    CompletableFuture<Integer> reply =
        CompletableFuture.supplyAsync(
                () -> running.node.init(NAME, deployed.get()).ask(command, PATIENCE), running::run)
            .thenCompose(result -> result);
    await("a reply", reply::isDone);
    return reply.join();
  }

  private void await(String what, BooleanSupplier condition) {
    assertThat(simulation.runUntil(condition, PATIENCE)).as(what).isTrue();
  }

  private GroupStatus group(String name) {
    return cluster.node(name).status().orElseThrow().groups().stream()
        .filter(group -> group.name().equals(NAME))
        .findFirst()
        .orElseThrow();
  }

  /** The sets of parts that have a file on that disk. */
  private Set<String> setsAt(String name) {
    return cluster
        .node(name)
        .process
        .disk()
        .backUp()
        .directories()
        .get("snapshots")
        .values()
        .stream()
        .flatMap(file -> SET.matcher(new String(file, ISO_8859_1)).results())
        .map(MatchResult::group)
        .collect(Collectors.toSet());
  }
}
