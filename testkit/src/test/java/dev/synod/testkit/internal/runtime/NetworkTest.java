package dev.synod.testkit.internal.runtime;

import static dev.synod.testkit.internal.runtime.Fixtures.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.testkit.internal.runtime.SimulatedNetwork.Verdict;
import dev.synod.testkit.internal.runtime.SimulatedProcess.Crash;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class NetworkTest {
  private static final Duration LATENCY = Duration.ofMillis(1);

  private final Simulation simulation = Fixtures.begin(1, true);
  private final SimulatedNetwork<Integer> network =
      new SimulatedNetwork<>(simulation, number -> "NUMBER", String::valueOf);
  private final List<Integer> received = new ArrayList<>();
  private final Incarnation a = start(simulation.addProcess("a"));
  private final Incarnation b = start(simulation.addProcess("b"));
  private final Incarnation c = start(simulation.addProcess("c"));

  @Test
  void aHealthyNetworkDeliversOnceAndInOrder() {
    sendHundred();
    assertThat(received).isEqualTo(IntStream.range(0, 100).boxed().toList());
  }

  @Test
  void theCountersAccountForEveryLossAndDuplicate() {
    network.setFaults(new NetworkFaults(LATENCY, 0.2, 0.2, 0, 0, SECOND, 0));
    sendHundred();
    long lost = simulation.counters().get("message lost");
    long duplicated = simulation.counters().get("message duplicated");
    assertThat(List.of(lost, duplicated)).allMatch(count -> count > 0);
    assertThat(received).hasSize((int) (100 - lost + duplicated));
  }

  @Test
  void reorderingLosesNothing() {
    network.setFaults(new NetworkFaults(LATENCY, 0, 0, 0.3, 0, SECOND, 0));
    sendHundred();
    assertThat(received).hasSize(100).isNotEqualTo(received.stream().sorted().toList());
  }

  @Test
  void aDelayedMessageArrivesLate() {
    network.setFaults(new NetworkFaults(LATENCY, 0, 0, 0, 1, SECOND, 0));
    network.send(a, "b", 1);
    assertThat(simulation.runUntil(() -> !received.isEmpty(), SECOND.multipliedBy(2))).isTrue();
    assertThat(simulation.now()).isGreaterThan(99 * LATENCY.toNanos());
  }

  @Test
  void eachKindOfPartitionCutsOnlyItsOwnLinks() {
    network.cutOneWay("a", "b");
    assertThat(workingLinks()).containsExactlyInAnyOrder(13, 21, 23, 31, 32);
    network.cut("a", "b");
    assertThat(workingLinks()).containsExactlyInAnyOrder(13, 23, 31, 32);
    network.heal();
    network.partition(List.of("c"));
    assertThat(workingLinks()).containsExactlyInAnyOrder(12, 21);
    network.heal("c", "a");
    assertThat(workingLinks()).containsExactlyInAnyOrder(12, 21, 13, 31);
  }

  @Test
  void aDeadIncarnationIsHeardAgainButSendsNothingNew() {
    network.setFaults(new NetworkFaults(LATENCY, 0, 0, 0, 0, SECOND, 1));
    network.send(a, "b", 1);
    simulation.runFor(SECOND);
    a.process().crash(Crash.KILL);
    network.send(a, "b", 2);
    start(a.process());
    simulation.runFor(SECOND.multipliedBy(2));
    assertThat(received).containsExactly(1, 1);
    assertThat(simulation.counters().get("message from a dead incarnation")).isEqualTo(1);
  }

  @Test
  void aScriptDropsAndHoldsChosenMessages() {
    var script = List.of(Verdict.HOLD, Verdict.DROP, Verdict.PASS);
    network.intercept(packet -> script.get(packet.message()));
    network.send(a, "b", 0);
    network.send(a, "b", 1);
    network.send(a, "b", 2);
    simulation.runFor(SECOND);
    network.release(packet -> packet.to().equals("b"));
    simulation.runFor(SECOND);
    assertThat(received).containsExactly(2, 0);
    assertThat(network.held()).isEmpty();
  }

  private Incarnation start(SimulatedProcess process) {
    Incarnation incarnation = process.start();
    network.listen(incarnation, received::add);
    return incarnation;
  }

  private void sendHundred() {
    IntStream.range(0, 100).forEach(number -> network.send(a, "b", number));
    simulation.runFor(SECOND.multipliedBy(2));
  }

  /** 12 stands for the link from the first process to the second. */
  private List<Integer> workingLinks() {
    received.clear();
    List<Incarnation> all = List.of(a, b, c);
    for (int link : List.of(12, 13, 21, 23, 31, 32)) {
      network.send(all.get(link / 10 - 1), all.get(link % 10 - 1).process().name(), link);
    }
    simulation.runFor(SECOND);
    return received;
  }
}
