package dev.synod.testkit;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.ConfigFactory;
import dev.synod.internal.Tuning;
import dev.synod.internal.node.Node;
import dev.synod.internal.protocol.Envelope;
import dev.synod.status.GroupStatus;
import dev.synod.status.NodeStatus;
import dev.synod.status.NodeStatus.Role;
import dev.synod.testkit.internal.checks.ConsensusProperties;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.Incarnation;
import dev.synod.testkit.internal.runtime.SimulatedDisk;
import dev.synod.testkit.internal.runtime.SimulatedNetwork.Packet;
import dev.synod.testkit.internal.runtime.SimulatedNetwork.Verdict;
import dev.synod.testkit.internal.runtime.SimulatedProcess.Crash;
import dev.synod.testkit.internal.runtime.SimulatedRuntime;
import dev.synod.testkit.internal.runtime.Simulation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The verbs of a scripted run: production nodes that replicate {@link Notes}, with {@link
 * ConsensusProperties} checked at every step.
 */
final class Story {
  static final String GROUP = "notes";
  static final Duration PATIENCE = ofSeconds(30);

  private static final SimulatedRuntime RUNTIME =
      new SimulatedRuntime(
          ConfigFactory.parseString(
              """
              pekko.actor.serializers.novelty = "%s"
              pekko.actor.serialization-bindings { "%s" = novelty }
              """
                  .formatted(
                      Notes.NoveltySerializer.class.getName(), Notes.Novelty.class.getName())));

  /** A page holds two long notes, and the log is compacted after about twenty. */
  private static final Tuning SMALL =
      Tuning.from(
          ConfigFactory.parseString(
                  "synod { max-command-size = 1000, max-batch-size = 1600, snapshot-after = 12000 }")
              .withFallback(ConfigFactory.defaultReference()));

  private record Rewrite(Traffic<?> traffic, UnaryOperator<Envelope> change) {}

  final SimulatedCluster cluster;
  private final Simulation simulation = RUNTIME.begin(1, false);
  private final List<Packet<Envelope>> sent = new ArrayList<>();
  private final List<Traffic<?>> dropped = new ArrayList<>();
  private final List<Traffic<?>> held = new ArrayList<>();
  private final List<Rewrite> rewrites = new ArrayList<>();
  private final List<String> withoutMachine;

  /** The voters are a, b, c and so on. They are down until started. */
  Story(int voters, String... withoutMachine) {
    this.withoutMachine = List.of(withoutMachine);
    cluster = new SimulatedCluster(simulation, SMALL, voters);
    cluster.network.intercept(this::judge);
    cluster.onStart(this::initMachine);
  }

  /** A cluster at rest that a leads. Should it fail, b is next in line, then c, and so on. */
  static Story of(int voters, String... withoutMachine) {
    var story = new Story(voters, withoutMachine);
    String[] names = story.cluster.nodes().stream().map(SimulatedNode::name).toArray(String[]::new);
    story.start(names);
    story.awaitVoting(names);
    story.lineUp(names);
    // Opens their sessions, so that each later command takes one slot.
    story.write("a", "");
    story.write("b", "");
    story.run(ofSeconds(2));
    story.forgetSent();
    return story;
  }

  private void initMachine(SimulatedNode.Running running) {
    if (!withoutMachine.contains(running.name())) {
      running.run(() -> running.node.init(GROUP, new Notes()));
    }
  }

  void run(Duration duration) {
    simulation.runFor(duration);
  }

  void await(String what, BooleanSupplier condition) {
    assertThat(simulation.runUntil(condition, PATIENCE)).as(() -> what + problems()).isTrue();
  }

  private String problems() {
    return cluster.running().stream()
        .flatMap(
            at -> at.node.status().problem().map(text -> "\n" + at.name() + ": " + text).stream())
        .collect(Collectors.joining());
  }

  <T> T await(CompletableFuture<T> call) {
    assertThat(simulation.runUntil(call::isDone, PATIENCE.multipliedBy(2))).as("done").isTrue();
    return call.join();
  }

  <T> CompletableFuture<T> call(String at, Function<Node, CompletionStage<T>> call) {
    SimulatedNode.Running running = running(at);
    return CompletableFuture.supplyAsync(() -> call.apply(running.node), running::run)
        .thenCompose(result -> result);
  }

  CompletableFuture<String> ask(String at, Object command) {
    return call(at, node -> node.init(GROUP, new Notes()).ask(command, PATIENCE));
  }

  /** Asks, and takes no interest in the outcome. */
  void propose(String at, Object command) {
    SimulatedNode.Running running = running(at);
    running.run(() -> running.node.init(GROUP, new Notes()).ask(command, PATIENCE));
  }

  CompletableFuture<String> query(String at) {
    return call(at, node -> node.init(GROUP, new Notes()).query("all", PATIENCE));
  }

  void write(String at, Object command) {
    await(ask(at, command));
  }

  /** Writes notes of 400 bytes, one after another. */
  void writeLong(String at, String prefix, int count) {
    for (int note = 0; note < count; note++) {
      write(at, prefix + "%0400d".formatted(note));
    }
  }

  String read(String at) {
    return await(query(at));
  }

  void start(String... names) {
    Stream.of(names).forEach(name -> cluster.node(name).start());
  }

  void crash(String... names) {
    Stream.of(names).forEach(name -> cluster.node(name).process.crash(Crash.POWER_CUT));
  }

  void restart(String... names) {
    crash(names);
    start(names);
    awaitVoting(names);
  }

  /** Fails that actor in each of the node's groups, and waits for this group's next epoch. */
  void failLayer(String leader, String layer) {
    long before = epoch(leader);
    Incarnation home = running(leader).home;
    home.actors().stream().filter(path -> path.endsWith("/" + layer)).forEach(home::failActor);
    await("a new epoch", () -> epoch(leader) > before);
  }

  /** Sends each to the back of Ω's queue in turn, by making it suspect all the others. */
  void lineUp(String... names) {
    for (String name : names) {
      run(ofMillis(450));
      SimulatedNode.Running running = running(name);
      running.run(() -> cluster.nodes().forEach(peer -> running.node.suspect(peer.name())));
    }
    run(ofMillis(450));
    awaitLeader(names[0]);
  }

  void awaitVoting(String... names) {
    for (String name : names) {
      await(name + " votes", () -> cluster.node(name).has(Role.VOTER));
    }
  }

  /** Until it is ready, and no change of voters is under way. */
  void awaitSettled(String name) {
    await(name + " is settled", () -> status(name).ready() && status(name).changingTo().isEmpty());
  }

  void awaitLeader(String name) {
    await(name + " leads", () -> group(name).leader().equals(Optional.of(name)));
  }

  /** A command succeeds at each of these, and then ten seconds pass without a new epoch. */
  void assertSettles(String... names) {
    Stream.of(names).forEach(name -> write(name, "settling"));
    run(ofSeconds(3));
    List<Long> epochs = Stream.of(names).map(this::epoch).toList();
    run(ofSeconds(10));
    Stream.of(names).forEach(name -> write(name, "settled"));
    assertThat(Stream.of(names).map(this::epoch)).containsExactlyElementsOf(epochs);
  }

  void drop(Traffic<?>... traffic) {
    dropped.addAll(List.of(traffic));
  }

  void hold(Traffic<?> traffic) {
    held.add(traffic);
  }

  /** From now on such messages arrive changed, as another release would have sent them. */
  void rewrite(Traffic<?> traffic, UnaryOperator<Envelope> change) {
    rewrites.add(new Rewrite(traffic, change));
  }

  /** Lets all that was held arrive, and holds no more. */
  void release() {
    assertThat(cluster.network.held()).as("held messages").isNotEmpty();
    held.clear();
    cluster.network.release(packet -> true);
  }

  /** Drops and rewrites no more, and joins all that was cut. */
  void heal() {
    rewrites.clear();
    dropped.clear();
    cluster.network.heal();
  }

  void deliver(String to, Envelope envelope) {
    SimulatedNode.Running running = running(to);
    running.run(() -> running.node.deliver(envelope));
  }

  /** All that was sent since {@link #forgetSent}, whether or not it arrived. */
  List<Envelope> envelopes(Traffic<?> traffic) {
    return sent.stream().filter(traffic::matches).map(Packet::message).toList();
  }

  <M> List<M> sent(Traffic<M> traffic) {
    return sent.stream().filter(traffic::matches).map(traffic::messageOf).toList();
  }

  /** Runs up to the step in which the next such message is sent. */
  void awaitSent(Traffic<?> traffic) {
    var seen = new AtomicInteger(sent.size());
    await("a " + traffic.type().getSimpleName(), () -> sentSince(seen, traffic));
  }

  private boolean sentSince(AtomicInteger seen, Traffic<?> traffic) {
    int end = sent.size();
    return sent.subList(seen.getAndSet(end), end).stream().anyMatch(traffic::matches);
  }

  void forgetSent() {
    sent.clear();
  }

  private Verdict judge(Packet<Envelope> packet) {
    sent.add(packet);
    if (dropped.stream().anyMatch(traffic -> traffic.matches(packet))) {
      return Verdict.DROP;
    }
    for (Rewrite rewrite : rewrites) {
      if (rewrite.traffic().matches(packet) && cluster.node(packet.to()).running().isPresent()) {
        deliver(packet.to(), rewrite.change().apply(packet.message()));
        return Verdict.DROP;
      }
    }
    return held.stream().anyMatch(traffic -> traffic.matches(packet)) ? Verdict.HOLD : Verdict.PASS;
  }

  SimulatedNode.Running running(String name) {
    return cluster.node(name).running().orElseThrow();
  }

  SimulatedDisk disk(String name) {
    return cluster.node(name).process.disk();
  }

  NodeStatus status(String name) {
    return running(name).node.status();
  }

  GroupStatus group(String name) {
    return status(name).groups().stream()
        .filter(group -> group.name().equals(GROUP))
        .findFirst()
        .orElseThrow();
  }

  long epoch(String name) {
    return cluster.properties.epochOf(name, GROUP);
  }
}
