package dev.synod.testkit.internal.faults;

import dev.synod.internal.membership.discovery.Hello;
import dev.synod.internal.node.Node;
import dev.synod.internal.protocol.Envelope;
import dev.synod.status.NodeStatus.Role;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.Chance;
import dev.synod.testkit.internal.runtime.Incarnation;
import dev.synod.testkit.internal.runtime.SimulatedDisk;
import dev.synod.testkit.internal.runtime.SimulatedProcess;
import dev.synod.testkit.internal.runtime.Simulation;
import dev.synod.testkit.internal.workloads.CallChecks;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.apache.pekko.Done;

/**
 * Causes the faults that do not pass, and changes the voters as an operator would. It never costs
 * the cluster its majority, since nothing is promised then.
 */
public final class Operator {
  private static final Duration PATIENT = Duration.ofSeconds(10);
  private static final Duration PAUSE = Duration.ofMillis(300);

  public enum Plan {
    NOTHING,
    WIPE_WHILE_FORMING,
    WIPE,
    FLIP_BIT,
    OLD_COPY,
    RESIZE
  }

  public final Plan plan;
  private final SimulatedCluster cluster;
  private final Simulation simulation;
  private final Chance chance;
  private final Set<String> voters = new TreeSet<>();
  private final SimulatedNode victim;

  /** The highest of the victim's generations that each process has passed on, and so has stored. */
  private final Map<String, Long> generationsOfVictim = new HashMap<>();

  private boolean active = true;
  private boolean busy;

  public Operator(SimulatedCluster cluster) {
    this.cluster = cluster;
    simulation = cluster.simulation;
    chance = simulation.chance().fork();
    cluster.founders().forEach(founder -> voters.add(founder.name()));
    victim = chance.pick(cluster.founders());
    Plan wanted = chance.happens(0.6) ? Plan.NOTHING : chance.pick(List.of(Plan.values()));
    plan = voters.size() >= 3 || wanted == Plan.NOTHING ? wanted : Plan.RESIZE;
    if (plan == Plan.RESIZE) {
      cluster.addNode("x");
      cluster.addNode("y");
    }
  }

  public void start(Duration within) {
    Duration delay = chance.between(Duration.ZERO, within.dividedBy(2));
    switch (plan) {
      case NOTHING -> {}
      case WIPE_WHILE_FORMING ->
          simulation.after(Duration.ofMillis(chance.nextInt(300)), victim::wipe);
      case WIPE -> when(delay, this::isFormed, () -> loseDisk(victim));
      case FLIP_BIT -> when(delay, this::isFormed, this::flipBit);
      case OLD_COPY -> {
        cluster.onSend(this::noteGenerations);
        when(Duration.ZERO, this::isFormed, this::backUp);
      }
      case RESIZE -> when(delay, this::isFormed, this::resize);
    }
  }

  /** Begins nothing more, but sees through what it has begun. */
  public void stop() {
    active = false;
  }

  public boolean isDone() {
    return !busy;
  }

  /** The ids that vote once the operator is done. */
  public Set<String> voters() {
    return voters;
  }

  /** Readmits the node that was wiped while the roster formed, if the roster lists its old disk. */
  public void readmitIfNeeded() {
    if (victim.has(Role.NOT_VOTING)) {
      replace(victim, () -> {});
    }
  }

  private boolean isFormed() {
    return cluster.founders().stream().allMatch(founder -> founder.has(Role.VOTER));
  }

  private void when(Duration delay, BooleanSupplier condition, Runnable action) {
    simulation.after(
        delay,
        () -> {
          if (active && condition.getAsBoolean()) {
            action.run();
          } else if (active) {
            when(PAUSE, condition, action);
          }
        });
  }

  private void loseDisk(SimulatedNode node) {
    node.wipe();
    replace(node, () -> when(PAUSE, () -> true, () -> loseDisk(chance.pick(cluster.founders()))));
  }

  private void flipBit() {
    victim.process.crash(SimulatedProcess.Crash.KILL);
    if (!victim.process.disk().flipJournalBit()) {
      return;
    }
    busy = true;
    victim.start();
    simulation.after(
        PAUSE,
        () -> {
          if (victim.has(Role.VOTER)) {
            cluster.violate("%s votes with a damaged journal", victim.name());
          }
          loseDisk(victim);
        });
  }

  /** Restores the copy only once every peer can tell that it is old. */
  private void backUp() {
    SimulatedDisk.Backup backup = victim.process.disk().backUp();
    long mayHold = generationsOfVictim.getOrDefault(victim.name(), 0L) + 1;
    when(
        PAUSE,
        () ->
            voters.stream()
                .allMatch(voter -> generationsOfVictim.getOrDefault(voter, 0L) > mayHold),
        () -> {
          victim.restore(backup);
          cluster.loseHellosTo(victim.name(), Duration.ofMillis(chance.nextInt(3000)));
          replace(victim, () -> {});
        });
  }

  private void noteGenerations(Incarnation sender, Envelope envelope) {
    if (envelope.message() instanceof Hello hello) {
      hello.generations().stream()
          .filter(point -> point.process().name().equals(victim.name()))
          .forEach(
              point ->
                  generationsOfVictim.merge(
                      sender.process().name(), point.generation(), Math::max));
    }
  }

  private void replace(SimulatedNode node, Runnable then) {
    busy = true;
    // Until the node says that it does not vote, the roster may still be right about its disk.
    if (!node.has(Role.NOT_VOTING)) {
      simulation.after(PAUSE, () -> replace(node, then));
      return;
    }
    insist("voter replaced", at -> at.replaceVoter(node.name(), PATIENT), then);
  }

  private void resize() {
    List<String> spare =
        cluster.nodes().stream()
            .filter(node -> !node.isClient() && !voters.contains(node.name()))
            .map(SimulatedNode::name)
            .toList();
    Runnable again = () -> when(PAUSE, () -> true, this::resize);
    // A client's file lists the founders, so one of them has to stay.
    List<String> removable = voters.stream().filter(voter -> !voter.equals("a")).toList();
    if (!spare.isEmpty() && (removable.isEmpty() || chance.happens(0.5))) {
      String id = chance.pick(spare);
      voters.add(id);
      insist("voter added", at -> at.addVoter(id, id, PATIENT), again);
    } else {
      String id = chance.pick(removable);
      voters.remove(id);
      insist("voter removed", at -> at.removeVoter(id, PATIENT), again);
    }
  }

  /** Calls from one node after another, until a call succeeds. */
  private void insist(String what, Function<Node, CompletionStage<Done>> change, Runnable then) {
    busy = true;
    List<SimulatedNode.Running> up = cluster.running();
    if (up.isEmpty()) {
      simulation.after(PAUSE, () -> insist(what, change, then));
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
                change.apply(at.node),
                (done, e) -> result.complete(e == null)));
    awaitResult(at, result, () -> insist(what, change, then), () -> finished(what, then));
  }

  private void awaitResult(
      SimulatedNode.Running at,
      CompletableFuture<Boolean> result,
      Runnable failed,
      Runnable succeeded) {
    simulation.after(
        PAUSE,
        () -> {
          if (result.getNow(false)) {
            succeeded.run();
          } else if (result.isDone() || !at.home.isAlive()) {
            failed.run();
          } else {
            awaitResult(at, result, failed, succeeded);
          }
        });
  }

  private void finished(String what, Runnable then) {
    cluster.count(what);
    busy = false;
    then.run();
  }
}
