package dev.synod.testkit.internal.faults;

import dev.synod.internal.protocol.Envelope;
import dev.synod.paxos.EpochMessage;
import dev.synod.status.NodeStatus;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.Chance;
import dev.synod.testkit.internal.runtime.DiskFaults;
import dev.synod.testkit.internal.runtime.Incarnation;
import dev.synod.testkit.internal.runtime.Lane;
import dev.synod.testkit.internal.runtime.NetworkFaults;
import dev.synod.testkit.internal.runtime.SimulatedNetwork.Packet;
import dev.synod.testkit.internal.runtime.SimulatedNetwork.Verdict;
import dev.synod.testkit.internal.runtime.SimulatedProcess.Crash;
import dev.synod.testkit.internal.runtime.Simulation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Injects the faults that pass. Each seed enables its own few kinds, so none always hides another.
 */
public final class Nemesis {
  /** Clocks run up to this much fast or slow. */
  private static final double CLOCK_DRIFT = 0.01;

  private final SimulatedCluster cluster;
  private final Simulation simulation;
  private final Chance chance;
  private final List<Consumer<SimulatedNode>> faults = new ArrayList<>();
  private final Duration interval;
  private final Duration longestOutage;
  private final Set<String> doomed = new HashSet<>();
  private boolean active = true;
  private double crashOnSend;

  public Nemesis(SimulatedCluster cluster) {
    this.cluster = cluster;
    simulation = cluster.simulation;
    chance = simulation.chance().fork();
    interval = Duration.ofMillis(200L << chance.nextInt(4));
    longestOutage = Duration.ofMillis(100L << chance.nextInt(6));
    List<Consumer<SimulatedNode>> all =
        List.of(
            this::crash,
            node -> cluster.nodes().forEach(this::crashWithPowerCut),
            this::pause,
            this::hangDisk,
            this::fillDisk,
            this::failActor,
            this::slowApply,
            this::misleadDetectors,
            this::misleadDetectors,
            this::partition,
            this::slowLink,
            this::cutLinks,
            this::cutOneWay);
    all.stream().filter(fault -> chance.happens(0.4)).forEach(faults::add);
    faults.add(chance.pick(all));
  }

  /** Sets the faults that last for the whole run. Call it before any node starts. */
  public void prepare(SimulatedNode node) {
    node.process.afterCrash(() -> later(node::start));
    node.process.setClockRate(chance.nextDouble(1 - CLOCK_DRIFT, 1 + CLOCK_DRIFT));
    node.process.disk().setSegmentSize(1024 << chance.nextInt(5));
  }

  public void start() {
    cluster.network.setFaults(NetworkFaults.random(chance));
    var disk =
        new DiskFaults(
            Duration.ofNanos(100_000L << chance.nextInt(8)),
            chance.happens(0.15) ? 0.001 : 0,
            chance.happens(0.4) ? chance.nextDouble(0, 0.003) : 0);
    cluster.nodes().forEach(node -> node.process.disk().setFaults(disk));
    crashOnSend = chance.happens(0.3) ? 0.005 : 0;
    var stale = new StaleReplies(cluster);
    Predicate<Packet<Envelope>> lost =
        chance.happens(0.15) ? new ChoosyLoss(cluster, this::unseat)::loses : packet -> false;
    cluster.network.intercept(
        packet -> {
          stale.see(packet);
          return active && lost.test(packet) ? Verdict.DROP : Verdict.PASS;
        });
    cluster.onSend(this::crashMidProtocol);
    if (chance.happens(0.5)) {
      cluster.onStorageFailure(this::restartAfterError);
    }
    strikeLater();
  }

  /** Has the leader changed again and again, so that epoch change has much to store. */
  public void hurryEpochs() {
    simulation.after(
        cluster.tuning.heartbeatInterval(),
        () -> {
          if (active) {
            chance
                .pick(cluster.nodes())
                .status()
                .flatMap(NodeStatus::leader)
                .map(cluster::node)
                .ifPresent(this::unseat);
            hurryEpochs();
          }
        });
  }

  /** Ends every fault. Nodes that are down stay down until someone starts them. */
  public void stop() {
    active = false;
    cluster.network.setFaults(NetworkFaults.NONE);
    cluster.network.intercept(packet -> Verdict.PASS);
    cluster.network.heal();
    for (SimulatedNode node : cluster.nodes()) {
      node.process.afterCrash(() -> {});
      node.process.disk().setFaults(DiskFaults.NONE);
      node.process.disk().setFull(false);
      cluster.network.speedUp(node.name());
      doomed.remove(node.name());
      node.running().ifPresent(running -> running.home.resumeAll());
    }
  }

  private void strikeLater() {
    simulation.after(
        chance.between(Duration.ZERO, interval),
        () -> {
          if (active) {
            chance.pick(faults).accept(victim());
            strikeLater();
          }
        });
  }

  /** The leader, as often as all the others together. */
  private SimulatedNode victim() {
    SimulatedNode any = chance.pick(cluster.nodes());
    return chance.happens(0.5)
        ? any.status().flatMap(NodeStatus::leader).map(cluster::node).orElse(any)
        : any;
  }

  private void later(Runnable recovery) {
    simulation.after(
        chance.between(Duration.ZERO, longestOutage),
        () -> {
          if (active) {
            recovery.run();
          }
        });
  }

  private void crash(SimulatedNode node) {
    node.process.crash(chance.happens(0.3) ? Crash.KILL : Crash.POWER_CUT);
  }

  private void crashWithPowerCut(SimulatedNode node) {
    node.process.crash(Crash.POWER_CUT);
  }

  /** Most moments are idle, so some crashes are aimed at those that are not. */
  private void crashMidProtocol(Incarnation sender, Envelope envelope) {
    if (active && envelope.message() instanceof EpochMessage && chance.happens(crashOnSend)) {
      simulation.after(
          Duration.ofNanos(chance.nextInt(100_000)),
          () -> {
            if (active) {
              crash(cluster.node(sender.process().name()));
            }
          });
    }
  }

  /** A voter resumes by itself after an error, but an operator may not wait for that. */
  private void restartAfterError(String name) {
    if (active && doomed.add(name)) {
      simulation.after(
          Duration.ofMillis(chance.nextInt(150)),
          () -> {
            if (doomed.remove(name)) {
              crash(cluster.node(name));
            }
          });
    }
  }

  private void pause(SimulatedNode node) {
    node.running()
        .ifPresent(
            running -> {
              running.home.pause();
              later(running.home::resume);
            });
  }

  private void hangDisk(SimulatedNode node) {
    block(node, chance.happens(0.7) ? Lane.PROTOCOL : Lane.SNAPSHOTS);
  }

  private void slowApply(SimulatedNode node) {
    block(node, Lane.MACHINES);
  }

  private void block(SimulatedNode node, Lane lane) {
    node.running()
        .ifPresent(
            running -> {
              running.home.pause(lane);
              later(() -> running.home.resume(lane));
            });
  }

  private void fillDisk(SimulatedNode node) {
    node.process.disk().setFull(true);
    later(() -> node.process.disk().setFull(false));
  }

  private void failActor(SimulatedNode node) {
    node.running()
        .ifPresent(
            running -> {
              // A voter, or an actor below it: the layers, Ω and the membership.
              List<String> actors =
                  running.home.actors().stream()
                      .filter(path -> path.matches(".*/(membership|detector-\\d+|group-\\d+/.*)"))
                      .toList();
              if (!actors.isEmpty()) {
                running.home.failActor(chance.pick(actors));
              }
            });
  }

  private void misleadDetectors(SimulatedNode suspect) {
    cluster.count("false suspicion");
    boolean unanimous = chance.happens(0.7);
    for (SimulatedNode.Running running : cluster.running()) {
      if (unanimous || chance.happens(0.5)) {
        running.run(() -> running.node.suspect(suspect.name()));
      }
    }
  }

  /** A leader that suspects all the others loses its seniority. */
  private void unseat(SimulatedNode leader) {
    leader
        .running()
        .filter(running -> active)
        .ifPresent(
            running -> {
              cluster.count("leader unseated");
              running.run(() -> cluster.nodes().forEach(peer -> running.node.suspect(peer.name())));
            });
  }

  private void partition(SimulatedNode node) {
    cluster.network.partition(
        cluster.nodes().stream()
            .filter(other -> other.equals(node) || chance.happens(0.2))
            .map(SimulatedNode::name)
            .toList());
    if (chance.happens(0.5)) {
      misleadDetectors(node);
    }
    later(cluster.network::heal);
  }

  /** The largest message takes from a hundredth of a second to a whole one. */
  private void slowLink(SimulatedNode node) {
    long rate = (long) cluster.tuning.maxBatchBytes() << chance.nextInt(8);
    cluster.network.slowDown(node.name(), rate, Duration.ofMillis(250L << chance.nextInt(4)));
    if (chance.happens(0.5)) {
      later(() -> cluster.network.speedUp(node.name()));
    }
  }

  private void cutLinks(SimulatedNode node) {
    forSomePeers(node, peer -> cluster.network.cut(node.name(), peer));
  }

  private void cutOneWay(SimulatedNode node) {
    boolean outbound = chance.happens(0.5);
    forSomePeers(
        node,
        peer ->
            cluster.network.cutOneWay(
                outbound ? node.name() : peer, outbound ? peer : node.name()));
  }

  private void forSomePeers(SimulatedNode node, Consumer<String> cut) {
    for (SimulatedNode peer : cluster.nodes()) {
      if (!peer.equals(node) && chance.happens(0.6)) {
        cut.accept(peer.name());
        later(() -> cluster.network.heal(node.name(), peer.name()));
      }
    }
  }
}
