package dev.synod.testkit.internal.workloads;

import dev.synod.machine.NotAppliedException;
import dev.synod.machine.OutcomeUnknownException;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.Chance;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Proposes for a few names from every node. All must hear the same winner, which was proposed. */
public final class DecisionWorkload implements Workload {
  private static final Duration PATIENT = Duration.ofSeconds(5);

  private record Told(SimulatedNode.Running at, String name) {}

  private final SimulatedCluster cluster;
  private final Chance chance;
  private final Map<String, Set<String>> proposals = new HashMap<>();
  private final Map<String, String> winners = new HashMap<>();
  private final Set<String> refused = new HashSet<>();
  private final Set<Told> told = new HashSet<>();
  private int calls;

  public DecisionWorkload(SimulatedCluster cluster) {
    this.cluster = cluster;
    chance = cluster.simulation.chance().fork();
  }

  @Override
  public void act(SimulatedNode.Running at) {
    String name = "name-" + (calls / 3 + chance.nextInt(2));
    Duration timeout = CallChecks.randomTimeout(chance);
    at.run(() -> decide(at, name, timeout, success -> {}));
    if (chance.happens(0.5) && !cluster.node(at.name()).isClient()) {
      at.run(() -> look(at, "name-" + chance.nextInt(calls / 3 + 2)));
    }
  }

  /** A voter's own record may lack a decision, but not one that it has shown since it started. */
  private void look(SimulatedNode.Running at, String name) {
    boolean owed = told.contains(new Told(at, name));
    at.node
        .decision(String.class, name)
        .whenComplete(
            (found, failure) -> {
              if (!at.home.isAlive()) {
                return;
              }
              if (found == null || (owed && found.isEmpty())) {
                cluster.violate("decision(%s) at %s gives %s, %s", name, at.name(), found, failure);
              } else if (found.isPresent()) {
                cluster.count("decision found");
                announced(at, name, found.get());
                told.add(new Told(at, name));
              }
            });
  }

  @Override
  public BooleanSupplier demandProgress(SimulatedNode.Running at) {
    return CallChecks.untilSuccess(cluster, at, done -> decide(at, "last", PATIENT, done));
  }

  private void decide(
      SimulatedNode.Running at, String name, Duration timeout, Consumer<Boolean> done) {
    String value = at.name() + "-" + calls++;
    proposals.computeIfAbsent(name, unused -> new HashSet<>()).add(value);
    CallChecks.whenComplete(
        cluster,
        at,
        timeout,
        at.node.decide(String.class, name, value, timeout),
        (winner, failure) -> {
          if (winner != null) {
            cluster.count("decide succeeded");
            announced(at, name, winner);
          } else if (failure instanceof NotAppliedException) {
            refused.add(value);
          } else if (!(failure instanceof OutcomeUnknownException)) {
            cluster.violate("decide at %s failed with %s", at.name(), failure);
          }
          done.accept(winner != null);
        });
  }

  private void announced(SimulatedNode.Running at, String name, String winner) {
    String first = winners.computeIfAbsent(name, unused -> winner);
    if (!first.equals(winner) || !proposals.getOrDefault(name, Set.of()).contains(winner)) {
      cluster.violate("%s decides %s for %s, after %s was decided", at.name(), winner, name, first);
    }
  }

  @Override
  public void finish() {
    if (winners.values().stream().anyMatch(refused::contains)) {
      cluster.violate("A value was decided although its call was reported as not applied");
    }
  }
}
