package dev.synod.testkit.internal.workloads;

import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.Chance;
import dev.synod.testkit.internal.runtime.SimulatedProcess.Crash;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;

/** Gives one node after another the new class. During the faults it also takes some back. */
final class Rollout {
  private final SimulatedCluster cluster;
  private final Chance chance;
  private final String machine;
  private final Set<String> deployed = new HashSet<>();
  private final Set<String> everDeployed = new HashSet<>();
  private boolean calm;

  Rollout(SimulatedCluster cluster, String machine) {
    this.cluster = cluster;
    this.machine = machine;
    chance = cluster.simulation.chance().fork();
  }

  boolean hasReached(String node) {
    return deployed.contains(node);
  }

  boolean hasEverReached(String node) {
    return everDeployed.contains(node);
  }

  boolean isOver() {
    return deployed.size() == cluster.nodes().size();
  }

  void beginCalm() {
    calm = true;
  }

  void start() {
    cluster.simulation.after(
        chance.between(Duration.ofMillis(50), Duration.ofMillis(700)),
        () -> {
          if (!everDeployed.isEmpty() || oldVersionIsInForce()) {
            step();
          }
          if (!isOver()) {
            start();
          }
        });
  }

  private boolean oldVersionIsInForce() {
    return cluster.running().stream()
        .flatMap(at -> MachineOperator.groupAt(at, machine).stream())
        .anyMatch(group -> group.version() > 0);
  }

  private void step() {
    boolean back = !calm && !deployed.isEmpty() && chance.happens(0.2);
    SimulatedNode node =
        chance.pick(cluster.nodes().stream().filter(n -> hasReached(n.name()) == back).toList());
    if (back) {
      cluster.count("node rolled back");
      deployed.remove(node.name());
    } else {
      deployed.add(node.name());
      everDeployed.add(node.name());
    }
    if (node.process.isUp()) {
      node.process.crash(Crash.KILL);
      node.start();
    }
  }
}
