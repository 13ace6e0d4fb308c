package dev.synod.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.typesafe.config.ConfigFactory;
import dev.synod.internal.Tuning;
import dev.synod.internal.builtin.lease.LeaseOwner;
import dev.synod.internal.builtin.lease.LeaseTiming;
import dev.synod.internal.log.Delivery;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.node.Node;
import dev.synod.machine.NotAppliedException;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.SimulatedProcess.Crash;
import dev.synod.testkit.internal.runtime.SimulatedRuntime;
import dev.synod.testkit.internal.runtime.Simulation;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Any name of a lease or a decision either works and survives a snapshot, or is refused alone. */
class BuiltInNamesTest {
  private static final LeaseTiming TIMING =
      new LeaseTiming(ofSeconds(60), ofSeconds(1), ofSeconds(5));
  private static final SimulatedRuntime RUNTIME = new SimulatedRuntime(ConfigFactory.empty());
  private static final Tuning TUNING =
      Tuning.from(
          ConfigFactory.parseString("synod.snapshot-after = 1MiB")
              .withFallback(ConfigFactory.defaultReference()));

  private final Simulation simulation = RUNTIME.begin(1, false);
  private final SimulatedCluster cluster = new SimulatedCluster(simulation, TUNING, 1);
  private final SimulatedNode voter = cluster.node("a");
  private final SimulatedNode client = cluster.addClient("client");

  @BeforeEach
  void start() {
    cluster.startAll();
  }

  @Test
  void decisions() {
    List<String> decided = accepted(name -> decide(name, name.length()));

    restartFromSnapshot(Roster.DECISIONS_GROUP, filler -> decide(filler, 0));

    for (String name : decided) {
      assertThat(result(node(voter).decision(Integer.class, name))).contains(name.length());
    }
  }

  @Test
  void leases() {
    var owners = new ArrayList<LeaseOwner>();
    List<String> held =
        accepted(
            name -> {
              owners.add(node(client).leases().owner(name, TIMING));
              return owners.get(owners.size() - 1).acquire(null);
            });

    restartFromSnapshot(Roster.LEASES_GROUP, this::acquireOnVoter);

    held.forEach(name -> assertThat(result(acquireOnVoter(name))).isFalse());
    owners.forEach(owner -> assertThat(result(owner.release())).isTrue());
    held.forEach(name -> assertThat(result(acquireOnVoter(name))).isTrue());
  }

  /** Tries odd and long names, and finds the very longest that is accepted. */
  private List<String> accepted(Function<String, CompletionStage<?>> call) {
    var accepted = new ArrayList<String>();
    for (String name : oddNames()) {
      if (name.equals(new String(name.getBytes(UTF_8), UTF_8))) {
        result(call.apply(name));
        accepted.add(name);
      } else {
        assertRefused(call.apply(name), "unpaired surrogate");
      }
    }
    for (int length = TUNING.maxCommandBytes(); ; length--) {
      String name = "x".repeat(length);
      CompletableFuture<?> attempt = call.apply(name).toCompletableFuture();
      if (!attempt.isCompletedExceptionally()) {
        result(attempt);
        accepted.add(name);
        assertThat(length).isGreaterThan(TUNING.maxCommandBytes() - 300);
        return accepted;
      }
      assertRefused(attempt, "limit of " + TUNING.maxCommandBytes() + " (synod.max-command-size)");
    }
  }

  private static List<String> oddNames() {
    var random = new Random(1);
    String letters = "\0a.\"é\uFFFF\uD83D\uDE00";
    var names = new ArrayList<>(List.of("", "x".repeat(50_001), "é".repeat(60_000)));
    for (String prefix : List.of("", "x")) {
      names.add(prefix + "😀".repeat(30_000));
      names.add(prefix + "😀".repeat(30_000) + "\uD83D");
    }
    for (int count = 0; count < 100; count++) {
      var name = new StringBuilder();
      random
          .ints(1 + random.nextInt(4), 0, letters.length())
          .map(letters::charAt)
          .forEach(name::appendCodePoint);
      names.add(name.toString());
    }
    return names.stream().distinct().toList();
  }

  private void restartFromSnapshot(String group, Function<String, CompletionStage<?>> call) {
    var restored = new AtomicLong();
    cluster.onEventOf(
        group,
        (at, event) -> {
          if (event instanceof Delivery.Restore restore) {
            restored.set(restore.snapshot().slot());
          }
        });
    long slotOfLastName = decidedSlots(group);
    for (int filler = 0; filler < 30; filler++) {
      result(call.apply(filler + "f".repeat(100_000)));
    }
    voter.process.crash(Crash.KILL);
    voter.start();
    simulation.runFor(ofSeconds(2));
    assertThat(restored).hasValueGreaterThan(slotOfLastName);
  }

  private long decidedSlots(String group) {
    return node(voter).status().groups().stream()
        .filter(status -> status.name().equals(group))
        .findFirst()
        .orElseThrow()
        .decided();
  }

  private void assertRefused(CompletionStage<?> call, String why) {
    assertThatThrownBy(() -> result(call))
        .hasCauseInstanceOf(NotAppliedException.class)
        .hasMessageContaining(why);
  }

  private CompletionStage<Integer> decide(String name, int value) {
    return node(client).decide(Integer.class, name, value, ofSeconds(5));
  }

  private CompletionStage<Boolean> acquireOnVoter(String name) {
    return node(voter).leases().owner(name, TIMING).acquire(null);
  }

  private static Node node(SimulatedNode node) {
    return node.running().orElseThrow().node;
  }

  private <T> T result(CompletionStage<T> call) {
    assertThat(simulation.runUntil(call.toCompletableFuture()::isDone, ofSeconds(60))).isTrue();
    return call.toCompletableFuture().join();
  }
}
