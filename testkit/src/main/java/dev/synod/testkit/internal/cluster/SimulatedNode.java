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
import java.util.SortedMap;
import java.util.TreeMap;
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
  private final boolean watched;
  private NodeSettings settings;
  private boolean keptDown;
  private @Nullable Running latest;

  /** The checks see the layers of a node only if it is {@code watched}. */
  SimulatedNode(SimulatedCluster cluster, NodeSettings settings, boolean watched) {
    this.watched = watched;
    this.cluster = cluster;
    this.settings = settings;
    process = cluster.simulation.addProcess(settings.address());
  }

  public String name() {
    return process.name();
  }

  /** It is the name, until the node moves. */
  public String address() {
    return settings.address();
  }

  public boolean hasVoted() {
    return cluster.properties.hasVoted(name());
  }

  public boolean hasLeader() {
    return status().flatMap(NodeStatus::leader).isPresent();
  }

  /** Crashes the process and lets nobody start it, or starts it again. */
  public void keepDown(boolean down) {
    keptDown = down;
    if (down) {
      process.crash(SimulatedProcess.Crash.KILL);
    } else {
      start();
    }
  }

  /** From the next start on, this is its {@code synod.voters}. */
  public void useFile(SortedMap<String, String> voters) {
    settings = new NodeSettings(settings.nodeId(), address(), voters, settings.tuning());
  }

  /** Crashes the process, which will start at another address. */
  public void moveTo(String address) {
    process.crash(SimulatedProcess.Crash.KILL);
    cluster.readdress(name(), address(), address);
    var voters = new TreeMap<>(settings.voters());
    settings.nodeId().ifPresent(id -> voters.put(id, address));
    settings = new NodeSettings(settings.nodeId(), address, voters, settings.tuning());
  }

  /** Crashes the process, which will start on a complete copy of its files. */
  public void moveFiles() {
    process.crash(SimulatedProcess.Crash.KILL);
    process.disk().setFull(false);
    process.disk().restore(process.disk().backUp());
    cluster.properties.copiedDisk(name());
  }

  public void rollBack(SimulatedDisk.Backup backup) {
    process.crash(SimulatedProcess.Crash.KILL);
    process.disk().setFull(false);
    process.disk().rollBack(backup);
    cluster.properties.rolledBack(name());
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
    if (process.isUp() || keptDown) {
      return;
    }
    Incarnation home = process.start();
    var running = new Running(home, self -> new Node(settings, environment(home, self)));
    latest = running;
    home.spawn(running.node.behavior(), "synod", Lane.DETECTOR);
    cluster.network.listen(home, running.node::deliver);
    if (cluster.nodes().contains(this)) {
      cluster.started(running);
    }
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
        watched ? group -> new Wiretap(cluster, running, group) : Environment.Instrumentation.NONE);
  }
}
