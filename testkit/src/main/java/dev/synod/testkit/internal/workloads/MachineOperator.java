package dev.synod.testkit.internal.workloads;

import dev.synod.internal.node.Node;
import dev.synod.status.GroupStatus;
import dev.synod.status.NodeStatus;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.SimulatedProcess.Crash;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.pekko.Done;

/**
 * Does in calm what the problem of a stopped replica says: skips, repairs or restarts. It also
 * checks that such a node is unready while others serve.
 */
final class MachineOperator {
  private static final Duration POLL = Duration.ofMillis(250);
  private static final Duration TIMEOUT = Duration.ofSeconds(2);

  /** Synod has this long to get out of trouble by itself. */
  private static final long PATIENCE_NANOS = Duration.ofSeconds(3).toNanos();

  /** A node learns from Hellos that the trouble is its own. */
  private static final int INTERVALS_UNTIL_UNREADY = 4;

  private static final String STOPPED = "The replica has stopped.";
  private static final Pattern SKIP =
      Pattern.compile("machines skip --slot (\\d+) --command (\\d+)");

  /** A problem that has lasted, and whether another replica has served all that time. */
  private record Trouble(String problem, boolean alone, long since) {}

  private final SimulatedCluster cluster;
  private final String machine;
  private final Predicate<String> nobodyApplied;
  private final Map<String, Trouble> troubles = new HashMap<>();
  private boolean mayRestart = true;
  private boolean hasSkipped;

  /** {@code nobodyApplied} says that of the command that a problem names. */
  MachineOperator(SimulatedCluster cluster, String machine, Predicate<String> nobodyApplied) {
    this.cluster = cluster;
    this.machine = machine;
    this.nobodyApplied = nobodyApplied;
  }

  static Optional<GroupStatus> groupAt(SimulatedNode.Running at, String machine) {
    return at.node.status().groups().stream().filter(g -> g.name().equals(machine)).findFirst();
  }

  /** The nodes that keep the machine's log, and have a replica that has read some of it. */
  List<SimulatedNode.Running> replicas() {
    return cluster.running().stream()
        .filter(at -> groupAt(at, machine).filter(group -> group.version() > 0).isPresent())
        .filter(at -> at.node.status().role() == NodeStatus.Role.VOTER)
        .toList();
  }

  Optional<String> stoppage(SimulatedNode.Running at) {
    return groupAt(at, machine).flatMap(GroupStatus::problem).filter(p -> p.startsWith(STOPPED));
  }

  boolean hasSkipped() {
    return hasSkipped;
  }

  void restartNoMore() {
    mayRestart = false;
  }

  void start() {
    List<SimulatedNode.Running> replicas = replicas();
    Optional<SimulatedNode.Running> serving =
        replicas.stream().filter(at -> stoppage(at).isEmpty()).findFirst();
    for (SimulatedNode.Running at : replicas) {
      stoppage(at)
          .ifPresentOrElse(
              problem -> attend(at, problem, serving), () -> troubles.remove(at.name()));
    }
    cluster.simulation.after(POLL, this::start);
  }

  private void attend(
      SimulatedNode.Running at, String problem, Optional<SimulatedNode.Running> serving) {
    long now = cluster.simulation.now();
    boolean alone = serving.isPresent();
    Trouble known = troubles.get(at.name());
    if (known == null || !known.problem().equals(problem) || known.alone() != alone) {
      troubles.put(at.name(), new Trouble(problem, alone, now));
    } else if (alone && at.node.status().ready()) {
      if (now - known.since()
          > INTERVALS_UNTIL_UNREADY * cluster.tuning.progressInterval().toNanos()) {
        cluster.violate("%s is ready, though only others serve. %s", at.name(), problem);
      }
    } else if (now - known.since() > PATIENCE_NANOS) {
      troubles.remove(at.name());
      remedy(at, problem, serving);
    }
  }

  private void remedy(
      SimulatedNode.Running at, String problem, Optional<SimulatedNode.Running> serving) {
    Matcher skip = SKIP.matcher(problem);
    if (skip.find() && nobodyApplied.test(problem)) {
      long slot = Long.parseLong(skip.group(1));
      int command = Integer.parseInt(skip.group(2));
      hasSkipped = true;
      order(
          at,
          "command skipped by an operator",
          n -> n.skipCommand(machine, slot, command, TIMEOUT));
    } else if (problem.contains("machines repair") || problem.contains("arrives at another")) {
      // The others would each give the same order, and undo this one.
      troubles.clear();
      String source = serving.orElse(at).name();
      order(at, "machine repaired", node -> node.repair(machine, source, TIMEOUT));
    } else if (mayRestart && !(serving.isPresent() && problem.contains("waits for the state"))) {
      cluster.count("stopped replica restarted");
      cluster.node(at.name()).process.crash(Crash.KILL);
      cluster.node(at.name()).start();
    }
  }

  private void order(
      SimulatedNode.Running at, String what, Function<Node, CompletionStage<Done>> order) {
    at.run(
        () ->
            CallChecks.whenComplete(
                cluster,
                at,
                TIMEOUT,
                order.apply(at.node),
                (done, failure) -> cluster.count(failure == null ? what : "order failed")));
  }
}
