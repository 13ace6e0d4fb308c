package dev.synod.testkit.internal.faults;

import dev.synod.internal.node.Node;
import dev.synod.status.NodeStatus;
import dev.synod.status.NodeStatus.Role;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.Chance;
import dev.synod.testkit.internal.runtime.Simulation;
import dev.synod.testkit.internal.workloads.CallChecks;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.pekko.Done;

/** Gives an operator's commands, and does for a voter only what its status asks for. */
final class Administrator {
  static final Duration PAUSE = Duration.ofMillis(300);
  private static final Duration PATIENT = Duration.ofSeconds(8);

  private final SimulatedCluster cluster;
  private final Simulation simulation;
  private final Chance chance;

  Administrator(SimulatedCluster cluster, Chance chance) {
    this.cluster = cluster;
    this.chance = chance;
    simulation = cluster.simulation;
  }

  void add(SimulatedNode node, Runnable then) {
    insist("voter added", at -> at.addVoter(node.name(), node.address(), PATIENT), then);
  }

  void remove(SimulatedNode node, Runnable then) {
    insist("voter removed", at -> at.removeVoter(node.name(), PATIENT), then);
  }

  /** Sees to it that these vote again. Most are to get there by themselves. */
  void mend(List<SimulatedNode> victims, Runnable then) {
    Runnable again = () -> simulation.after(PAUSE, () -> mend(victims, then));
    List<SimulatedNode> toReplace =
        victims.stream().filter(v -> asksFor(v, "replaceVoter")).toList();
    Optional<SimulatedNode> toAdd =
        victims.stream().filter(v -> asksFor(v, "addVoter")).findFirst();
    if (cluster.properties.isDeceived()
        || (victims.stream().allMatch(v -> v.has(Role.VOTER)) && noChangeIsUnderWay())) {
      then.run();
    } else if (!toReplace.isEmpty() && areHalf(victims) && chance.happens(0.8)) {
      Set<String> lost = toReplace.stream().map(SimulatedNode::name).collect(Collectors.toSet());
      attempt("voters repaired", at -> at.repairVoters(lost, PATIENT), done -> again.run());
    } else if (!toReplace.isEmpty()) {
      String id = chance.pick(toReplace).name();
      attempt("voter replaced", at -> at.replaceVoter(id, PATIENT), done -> again.run());
    } else if (toAdd.isPresent()) {
      SimulatedNode node = toAdd.get();
      attempt(
          "voter added",
          at -> at.addVoter(node.name(), node.address(), PATIENT),
          done -> again.run());
    } else {
      again.run();
    }
  }

  /** Calls from each of these until all have decided something. */
  void demandDecisions(List<SimulatedNode> nodes, Runnable then) {
    if (nodes.isEmpty()) {
      then.run();
      return;
    }
    String name = "asked at " + simulation.now();
    attemptAt(
        nodes.get(0).running().stream().toList(),
        at -> at.decide(String.class, name, "", PATIENT).thenApply(value -> Done.done()),
        done -> demandDecisions(done ? nodes.subList(1, nodes.size()) : nodes, then));
  }

  private static boolean asksFor(SimulatedNode node, String command) {
    return node.has(Role.NOT_VOTING)
        && node.status().flatMap(NodeStatus::problem).orElse("").contains(command);
  }

  private Stream<NodeStatus> statusOfVoters() {
    return cluster.nodes().stream()
        .flatMap(n -> n.status().stream())
        .filter(s -> s.role() == Role.VOTER);
  }

  private boolean noChangeIsUnderWay() {
    return statusOfVoters()
        .allMatch(
            status ->
                status.changingTo().isEmpty()
                    && !status.problem().orElse("").contains("regrouping"));
  }

  private boolean areHalf(List<SimulatedNode> victims) {
    return cluster.nodes().stream()
        .flatMap(node -> node.status().stream())
        .flatMap(status -> Stream.of(status.voters(), status.changingTo()))
        .anyMatch(
            ids ->
                !ids.isEmpty()
                    && 2 * victims.stream().filter(v -> ids.contains(v.name())).count()
                        >= ids.size());
  }

  /** Calls from one node after another, until a call succeeds. */
  private void insist(String what, Function<Node, CompletionStage<Done>> change, Runnable then) {
    attempt(
        what,
        change,
        done -> {
          if (done || cluster.properties.isDeceived()) {
            then.run();
          } else {
            simulation.after(
                chance.between(Duration.ZERO, PAUSE), () -> insist(what, change, then));
          }
        });
  }

  private void attempt(
      String what, Function<Node, CompletionStage<Done>> command, Consumer<Boolean> outcome) {
    attemptAt(
        cluster.running(),
        command,
        done -> {
          if (done) {
            cluster.count(what);
          }
          outcome.accept(done);
        });
  }

  private void attemptAt(
      List<SimulatedNode.Running> up,
      Function<Node, CompletionStage<Done>> command,
      Consumer<Boolean> outcome) {
    if (up.isEmpty()) {
      simulation.after(PAUSE, () -> outcome.accept(false));
      return;
    }
    SimulatedNode.Running at = chance.pick(up);
    var result = new CompletableFuture<Boolean>();
    at.run(
        () ->
            CallChecks.whenComplete(
                cluster,
                at,
                PATIENT,
                command.apply(at.node),
                (done, e) -> result.complete(e == null)));
    await(at, result, outcome);
  }

  private void await(
      SimulatedNode.Running at, CompletableFuture<Boolean> result, Consumer<Boolean> outcome) {
    simulation.after(
        PAUSE,
        () -> {
          if (result.isDone() || !at.home.isAlive()) {
            outcome.accept(result.getNow(false));
          } else {
            await(at, result, outcome);
          }
        });
  }
}
