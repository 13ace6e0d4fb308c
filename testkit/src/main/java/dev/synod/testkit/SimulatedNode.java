package dev.synod.testkit;

import dev.synod.node.Environment;
import dev.synod.node.Node;
import dev.synod.roster.NodeSettings;
import dev.synod.status.NodeStatus;
import dev.synod.storage.Plugins;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A Synod node in a simulated process: the production actors, journal and snapshot store. */
final class SimulatedNode {
  /** One incarnation. */
  static final class Running {
    final Incarnation home;
    final Node node;

    /** The slot that a replica is applying in this step. */
    long applying;

    private Running(Incarnation home, Function<Running, Node> factory) {
      this.home = home;
      node = factory.apply(this);
    }

    String name() {
      return home.process().name();
    }

    /** Runs a task as the application would, on a thread of this process. */
    void run(Runnable task) {
      home.executor(Lane.CALLBACKS).execute(task);
    }
  }

  final SimulatedProcess process;
  private final SimulatedCluster cluster;
  private final NodeSettings settings;
  private @Nullable Running latest;

  SimulatedNode(SimulatedCluster cluster, NodeSettings settings) {
    this.cluster = cluster;
    this.settings = settings;
    process = cluster.simulation.addProcess(settings.address());
  }

  String name() {
    return process.name();
  }

  boolean isClient() {
    return settings.nodeId().isEmpty();
  }

  Optional<Running> running() {
    return Optional.ofNullable(latest).filter(running -> running.home.isAlive());
  }

  Optional<NodeStatus> status() {
    return running().map(running -> running.node.status());
  }

  boolean has(NodeStatus.Role role) {
    return status().map(status -> status.role() == role).orElse(false);
  }

  /** Starts an incarnation, unless one is up. */
  void start() {
    if (process.isUp()) {
      return;
    }
    Incarnation home = process.start();
    var running = new Running(home, self -> new Node(settings, environment(home, self)));
    latest = running;
    home.spawn(running.node.behavior(), "synod", Lane.DETECTOR);
    cluster.network.listen(home, running.node::deliver);
    cluster.started(running);
  }

  /** Crashes the process, and empties its disk. */
  void wipe() {
    process.crash(SimulatedProcess.Crash.KILL);
    process.disk().wipe();
    cluster.properties.forgetDisk(name());
  }

  void restore(SimulatedDisk.Backup backup) {
    process.crash(SimulatedProcess.Crash.KILL);
    process.disk().setFull(false);
    process.disk().restore(backup);
    cluster.properties.forgetDisk(name());
  }

  private Environment environment(Incarnation home, Running running) {
    return new Environment(
        home::nanoTime,
        home.chance().fork()::nextLong,
        (to, envelope) -> cluster.send(home, to, envelope),
        cluster.codec,
        new Plugins(home.journalPluginId(), home.snapshotPluginId(), home.pluginConfig()),
        new Environment.Dispatchers(
            Lane.PROTOCOL.dispatcherId(),
            Lane.DETECTOR.dispatcherId(),
            Lane.MACHINES.dispatcherId()),
        home.executor(Lane.CALLBACKS),
        () -> {},
        new Wiretap(cluster, running));
  }
}
