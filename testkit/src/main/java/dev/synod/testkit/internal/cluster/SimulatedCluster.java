package dev.synod.testkit.internal.cluster;

import com.google.errorprone.annotations.FormatMethod;
import dev.synod.internal.MissingDataException;
import dev.synod.internal.Tuning;
import dev.synod.internal.membership.NodeSettings;
import dev.synod.internal.membership.discovery.Hello;
import dev.synod.internal.node.StatusExchange;
import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Envelope;
import dev.synod.internal.protocol.Payload;
import dev.synod.testkit.internal.checks.ConsensusProperties;
import dev.synod.testkit.internal.checks.Findings;
import dev.synod.testkit.internal.checks.Violation;
import dev.synod.testkit.internal.runtime.Incarnation;
import dev.synod.testkit.internal.runtime.SimulatedNetwork;
import dev.synod.testkit.internal.runtime.Simulation;
import dev.synod.testkit.internal.trace.Trace;
import dev.synod.testkit.internal.trace.Vocabulary;
import java.io.IOException;
import java.io.NotSerializableException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.pekko.actor.ActorKilledException;
import org.jspecify.annotations.Nullable;

/** Synod nodes on a simulated network, with the safety properties checked at every step. */
public final class SimulatedCluster implements Findings {
  /** What a message may take beyond one batch. */
  private static final int FRAME_SLACK_BYTES = 8192;

  public final Simulation simulation;
  public final SimulatedNetwork<Envelope> network;
  public final Tuning tuning;
  public final Codec codec;
  public final ConsensusProperties properties;
  private final SortedMap<String, String> founders = new TreeMap<>();
  private final List<SimulatedNode> nodes = new ArrayList<>();

  /** Nodes that run on copies. No workload calls them. */
  private final List<SimulatedNode> clones = new ArrayList<>();

  private final Set<String> strangers = new HashSet<>();

  /** The process that has or had each address which is not its name. */
  private final Map<String, String> processAt = new HashMap<>();

  private final Set<String> vacated = new HashSet<>();

  private final List<Consumer<SimulatedNode.Running>> startListeners = new ArrayList<>();
  private final List<BiConsumer<Incarnation, Envelope>> sendListeners = new ArrayList<>();
  private final List<Runnable> checks = new ArrayList<>();
  private final List<String> expectedToFail = new ArrayList<>();
  private Consumer<String> storageFailed = name -> {};
  private final Map<String, Long> missesHellosUntil = new HashMap<>();
  private final Set<Incarnation> haveSpoken = new HashSet<>();
  private final Map<String, BiConsumer<String, Object>> eventListeners = new HashMap<>();
  private boolean encodesMessages;
  private int failuresSeen;
  private @Nullable Violation violation;

  /** The voters are called a, b, c and so on. They are down until started. */
  public SimulatedCluster(Simulation simulation, Tuning tuning, int voters) {
    this.simulation = simulation;
    this.tuning = tuning;
    codec = new Codec(simulation.host().system());
    network = new SimulatedNetwork<>(simulation, Vocabulary::nameOf, Vocabulary::textOf);
    properties = new ConsensusProperties(this);
    for (int index = 0; index < voters; index++) {
      String name = String.valueOf((char) ('a' + index));
      founders.put(name, name);
    }
    founders.keySet().forEach(this::addNode);
    simulation.afterEachStep(this::check);
  }

  /** A node with an id and a disk. Unless it is a founder, it has yet to be admitted. */
  public SimulatedNode addNode(String name) {
    return addNode(name, name);
  }

  public SimulatedNode addNode(String id, String address) {
    var voters = new TreeMap<>(founders);
    voters.put(id, address);
    return add(new NodeSettings(Optional.of(id), address, voters, tuning));
  }

  /** A node with no id and no disk. */
  public SimulatedNode addClient(String name) {
    return add(new NodeSettings(Optional.empty(), name, founders, tuning));
  }

  private SimulatedNode add(NodeSettings settings) {
    var node = new SimulatedNode(this, settings, true);
    nodes.add(node);
    return node;
  }

  /** A second node with that id, which is checked like any other. */
  public SimulatedNode addClone(String id, String address, SortedMap<String, String> file) {
    return addClone(new NodeSettings(Optional.of(id), address, file, tuning), true);
  }

  /** A node that is to have a history of its own, and must never vote in this one. */
  public SimulatedNode addStranger(String id, String address, SortedMap<String, String> file) {
    strangers.add(address);
    return addClone(new NodeSettings(Optional.of(id), address, file, tuning), false);
  }

  private SimulatedNode addClone(NodeSettings settings, boolean watched) {
    var node = new SimulatedNode(this, settings, watched);
    clones.add(node);
    return node;
  }

  void readdress(String process, String from, String to) {
    vacated.add(from);
    processAt.put(to, process);
  }

  /** The name of the process that has or had this address. */
  public String processAt(String address) {
    return processAt.getOrDefault(address, address);
  }

  public List<SimulatedNode> nodes() {
    return nodes;
  }

  public List<SimulatedNode> founders() {
    return nodes.subList(0, founders.size());
  }

  public SimulatedNode node(String name) {
    return Stream.concat(nodes.stream(), clones.stream())
        .filter(node -> node.name().equals(name))
        .findFirst()
        .orElseThrow();
  }

  public List<SimulatedNode.Running> running() {
    return nodes.stream().flatMap(node -> node.running().stream()).toList();
  }

  public void startAll() {
    nodes.forEach(SimulatedNode::start);
  }

  /** Tells the listener of each new incarnation, as the application's start-up code. */
  public void onStart(Consumer<SimulatedNode.Running> listener) {
    startListeners.add(listener);
  }

  public void onSend(BiConsumer<Incarnation, Envelope> listener) {
    sendListeners.add(listener);
  }

  /** Tells the listener, by name, of each process that suffers an I/O error. */
  public void onStorageFailure(Consumer<String> listener) {
    storageFailed = listener;
  }

  /** Lets the actors of this process throw, for a script that gives them cause. */
  public void expectFailuresAt(String process) {
    expectedToFail.add(process);
  }

  /** Tells the listener what each layer of a group is told, and at which process. */
  public void onEventOf(String group, BiConsumer<String, Object> listener) {
    eventListeners.put(group, listener);
  }

  BiConsumer<String, Object> eventListenerOf(String group) {
    return eventListeners.getOrDefault(group, (process, event) -> {});
  }

  public void checkAtEveryStep(Runnable check) {
    checks.add(check);
  }

  /** Loses the Hellos to one process for a while, so that all other messages reach it first. */
  public void loseHellosTo(String name, Duration time) {
    missesHellosUntil.put(name, simulation.now() + time.toNanos());
  }

  /** Passes every message through the production serializer, which costs time. */
  public void encodeMessages() {
    encodesMessages = true;
  }

  @Override
  @FormatMethod
  public void violate(String format, Object... details) {
    if (violation == null && !properties.isDeceived()) {
      violation = new Violation(String.format(Locale.ROOT, format, details), null);
    }
  }

  @Override
  public void count(String rarePath) {
    simulation.counters().count(rarePath);
  }

  @Override
  public Trace trace() {
    return simulation.trace();
  }

  void started(SimulatedNode.Running running) {
    startListeners.forEach(listener -> listener.accept(running));
  }

  void send(Incarnation sender, String address, Envelope envelope) {
    if (!sender.isAlive()) {
      return;
    }
    String to = vacated.contains(address) ? "nobody" : processAt(address);
    if (strangers.contains(sender.process().name())) {
      if (!strangers.contains(to) && ConsensusProperties.isVote(envelope.message())) {
        violate("%s votes at %s, in its original's cluster", sender.process().name(), to);
      }
      network.send(sender, to, envelope);
      return;
    }
    properties.sent(sender.process().name(), envelope);
    // A voter that cannot open its journal still asks for, and gives, a status.
    boolean speaks = !(envelope.message() instanceof StatusExchange.Input);
    List<String> atRisk =
        speaks && haveSpoken.add(sender)
            ? sender.process().disk().unsyncedSinceOpening()
            : List.of();
    if (!atRisk.isEmpty()) {
      violate(
          "%s speaks before it has synced what it recovered from %s",
          sender.process().name(), atRisk);
    }
    sendListeners.forEach(listener -> listener.accept(sender, envelope));
    if (envelope.message() instanceof Hello
        && simulation.now() < missesHellosUntil.getOrDefault(to, 0L)) {
      return;
    }
    Envelope travelling = envelope;
    int size = 0;
    if (encodesMessages) {
      Payload bytes = codec.encode(envelope);
      if (bytes.bytes().size() > tuning.maxBatchBytes() + FRAME_SLACK_BYTES) {
        violate("A message of %d bytes does not fit a frame: %s", bytes.bytes().size(), envelope);
      }
      travelling = (Envelope) codec.decode(bytes);
      size = bytes.bytes().size();
    }
    network.send(sender, to, travelling, size);
  }

  /** Throws the first {@link Violation}, if there has been one. */
  public void check() {
    properties.afterStep();
    for (Runnable check : checks) {
      check.run();
    }
    if (violation != null) {
      throw violation;
    }
    for (var failures = simulation.failures(); failuresSeen < failures.size(); failuresSeen++) {
      Simulation.Failure failure = failures.get(failuresSeen);
      if (isCausedBy(failure.cause(), IOException.class)) {
        storageFailed.accept(failure.process());
      } else if (!isCausedBy(failure.cause(), ActorKilledException.class)
          && !properties.isDeceived()
          && !(isCausedBy(failure.cause(), MissingDataException.class)
              && node(failure.process()).process.disk().wasDamaged())
          && !expectedToFail.contains(failure.process())) {
        throw new Violation(
            "%s failed, though no fault was injected: %s"
                .formatted(failure.process(), failure.cause()),
            failure.cause());
      }
    }
  }

  private static boolean isCausedBy(@Nullable Throwable failure, Class<?> type) {
    return failure != null
        && !(failure instanceof NotSerializableException)
        && (type.isInstance(failure) || isCausedBy(failure.getCause(), type));
  }
}
