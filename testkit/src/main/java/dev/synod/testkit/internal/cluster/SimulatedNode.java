package dev.synod.testkit.internal.cluster;

import dev.synod.internal.membership.NodeSettings;
import dev.synod.internal.node.Environment;
import dev.synod.internal.node.Node;
import dev.synod.internal.storage.Plugins;
import dev.synod.journal.internal.Directories;
import dev.synod.status.NodeStatus;
import dev.synod.testkit.internal.runtime.Incarnation;
import dev.synod.testkit.internal.runtime.Lane;
import dev.synod.testkit.internal.runtime.SimulatedDisk;
import dev.synod.testkit.internal.runtime.SimulatedProcess;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A Synod node in a simulated process: the production actors, journal and snapshot store. */
public final class SimulatedNode {
  /** One incarnation. */
  public static final class Running {
    public final Incarnation home;
    public final Node node;

    private Running(Incarnation home, Function<Running, Node> factory) {
      this.home = home;
      node = factory.apply(this);
    }

    public String name() {
      return home.process().name();
    }

    /** Runs a task as the application would, on a thread of this process. */
    public void run(Runnable task) {
      home.executor(Lane.CALLBACKS).execute(task);
    }
  }

  public final SimulatedProcess process;
  private final SimulatedCluster cluster;
  private final NodeSettings settings;
  private @Nullable Running latest;

  SimulatedNode(SimulatedCluster cluster, NodeSettings settings) {
    this.cluster = cluster;
    this.settings = settings;
    process = cluster.simulation.addProcess(settings.address());
  }

  public String name() {
    return process.name();
  }

  public boolean isClient() {
    return settings.nodeId().isEmpty();
  }

  public Optional<Running> running() {
    return Optional.ofNullable(latest).filter(running -> running.home.isAlive());
  }

  public Optional<NodeStatus> status() {
    return running().map(running -> running.node.status());
  }

  public boolean has(NodeStatus.Role role) {
    return status().map(status -> status.role() == role).orElse(false);
  }

  /** Starts an incarnation, unless one is up. */
  public void start() {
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
  public void wipe() {
    process.crash(SimulatedProcess.Crash.KILL);
    process.disk().wipe();
    cluster.properties.forgetDisk(name());
  }

  public void restore(SimulatedDisk.Backup backup) {
    process.crash(SimulatedProcess.Crash.KILL);
    process.disk().setFull(false);
    process.disk().restore(backup);
    cluster.properties.forgetDisk(name());
  }

  private void settingAside() {
    if (!process.disk().wasDamaged()) {
      cluster.violate("%s sets aside files that nothing has damaged", name());
    }
    cluster.count("damaged files set aside");
    cluster.properties.forgetDisk(name());
  }

  private Environment environment(Incarnation home, Running running) {
    return new Environment(
        home::nanoTime,
        process::wallClock,
        home.chance().fork()::nextLong,
        (to, envelope) -> cluster.send(home, to, envelope),
        cluster.codec,
        new Plugins(home.journalPluginId(), home.snapshotPluginId(), home.pluginConfig()),
        new ObservedVolume(
            new Directories(
                cluster.simulation.host().system().classicSystem(),
                home.journalPluginId(),
                home.snapshotPluginId()),
            this::settingAside),
        new Environment.Dispatchers(
            Lane.PROTOCOL.dispatcherId(),
            Lane.DETECTOR.dispatcherId(),
            Lane.MACHINES.dispatcherId()),
        home.executor(Lane.CALLBACKS),
        () -> {},
        group -> new Wiretap(cluster, running, group));
  }
}
