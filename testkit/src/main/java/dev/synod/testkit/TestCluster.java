package dev.synod.testkit;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.synod.cluster.Synod;
import dev.synod.status.NodeStatus;
import dev.synod.testkit.internal.fixture.NodeConfigs;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/**
 * A running Synod for a test: real nodes in this JVM, on free ports of 127.0.0.1 and in a temporary
 * directory. The voters are called a, b and c. For JUnit 5, see {@link WithSynod}.
 *
 * <pre>{@code
 * try (TestCluster cluster = TestCluster.threeVoters()) {
 *   cluster.stop(cluster.leader());
 *   cluster.synod().decide(key, "value", timeout);
 * }
 * }</pre>
 *
 * <p>The nodes read {@code application.conf}, less what it says of addresses, voters and storage.
 * Methods block until they are done, and throw {@link IllegalStateException} after a minute.
 */
public final class TestCluster implements AutoCloseable {
  /** The name of the node that {@link #client} starts. */
  public static final String CLIENT = "client";

  private static final Duration PATIENCE = Duration.ofMinutes(1);
  private static final Duration POLL = Duration.ofMillis(10);

  private final List<String> voters;
  private final Path root = temporaryDirectory();
  private final NodeConfigs configs;
  private final NavigableMap<String, ActorSystem<Void>> running = new TreeMap<>();
  private final List<Consumer<Synod>> setUps = new ArrayList<>();
  private boolean closed;

  private TestCluster(List<String> voters, Config settings) {
    this.voters = voters;
    configs = new NodeConfigs(root, voters, settings);
  }

  public static TestCluster oneVoter() {
    return oneVoter(ConfigFactory.empty());
  }

  /** The settings, such as serialization bindings, outrank {@code application.conf}. */
  public static TestCluster oneVoter(Config settings) {
    return started(List.of("a"), settings);
  }

  public static TestCluster threeVoters() {
    return threeVoters(ConfigFactory.empty());
  }

  /** The settings, such as serialization bindings, outrank {@code application.conf}. */
  public static TestCluster threeVoters(Config settings) {
    return started(List.of("a", "b", "c"), settings);
  }

  private static TestCluster started(List<String> voters, Config settings) {
    var cluster = new TestCluster(voters, settings);
    try {
      cluster.start(voters.toArray(String[]::new));
      return cluster;
    } catch (Throwable failure) {
      cluster.close();
      throw failure;
    }
  }

  /** The ids of all voters, running or not. */
  public List<String> voters() {
    return voters;
  }

  /** The first voter that is running. */
  public synchronized Synod synod() {
    return synod(
        runningVoters().stream()
            .findFirst()
            .orElseThrow(() -> new IllegalStateException("No voter is running")));
  }

  /** A node that is running. After a restart, ask again: the old one has stopped for good. */
  public Synod synod(String node) {
    return Synod.get(system(node));
  }

  public synchronized ActorSystem<Void> system(String node) {
    ActorSystem<Void> system = running.get(known(node));
    if (system == null) {
      throw new IllegalStateException("Node " + node + " is not running");
    }
    return system;
  }

  /** A node that does not vote and has no disk. It is started if it is not running. */
  public synchronized Synod client() {
    if (!running.containsKey(CLIENT)) {
      start(CLIENT);
    }
    return synod(CLIENT);
  }

  /**
   * Runs this on each node now, and again whenever a node starts, as an application's start-up code
   * would. It is the place for {@code init}.
   */
  public synchronized TestCluster onEachNode(Consumer<Synod> setUp) {
    setUps.add(setUp);
    running.values().forEach(system -> setUp.accept(Synod.get(system)));
    return this;
  }

  /** Waits until all running nodes are ready and follow one running voter, and returns its id. */
  public synchronized String leader() {
    if (!hasMajority()) {
      throw new IllegalStateException(
          "There is no leader, since of %s only %s run".formatted(voters, runningVoters()));
    }
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (true) {
      List<NodeStatus> statuses = running.keySet().stream().map(id -> synod(id).status()).toList();
      Optional<String> leader = statuses.get(0).leader().filter(running::containsKey);
      if (leader.isPresent()
          && statuses.stream()
              .allMatch(status -> status.ready() && status.leader().equals(leader))) {
        return leader.get();
      }
      if (System.nanoTime() - deadline > 0) {
        throw new IllegalStateException("The nodes are not ready: " + statuses);
      }
      pause();
    }
  }

  /** Starts these nodes on their old ports and directories. With a majority, it awaits a leader. */
  public synchronized void start(String... nodes) {
    if (closed) {
      throw new IllegalStateException("The cluster is closed");
    }
    for (String node : nodes) {
      if (running.containsKey(known(node))) {
        throw new IllegalStateException("Node " + node + " is running already");
      }
      ActorSystem<Void> system =
          ActorSystem.create(Behaviors.empty(), NodeConfigs.SYSTEM_NAME, configs.of(node));
      running.put(node, system);
      setUps.forEach(setUp -> setUp.accept(Synod.get(system)));
    }
    if (hasMajority()) {
      leader();
    }
  }

  /** Shuts these nodes down in good order. They keep their directories. */
  public synchronized void stop(String... nodes) {
    List<ActorSystem<Void>> stopping = Stream.of(nodes).map(this::system).toList();
    Stream.of(nodes).forEach(running::remove);
    stopping.forEach(ActorSystem::terminate);
    for (ActorSystem<Void> system : stopping) {
      try {
        system
            .getWhenTerminated()
            .toCompletableFuture()
            .copy()
            .orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS)
            .join();
      } catch (CompletionException e) {
        throw new IllegalStateException("The node at " + system.address() + " does not stop", e);
      }
    }
  }

  /** Stops all of these nodes, and then starts them. With no argument, all that are running. */
  public synchronized void restart(String... nodes) {
    String[] chosen = nodes.length > 0 ? nodes : running.keySet().toArray(String[]::new);
    stop(chosen);
    start(chosen);
  }

  /** Stops all nodes, and deletes their directories. */
  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    stop(running.keySet().toArray(String[]::new));
    configs.release();
    try (Stream<Path> files = Files.walk(root)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private String known(String node) {
    if (!voters.contains(node) && !node.equals(CLIENT)) {
      throw new IllegalArgumentException(
          "There is no node \"%s\", only the voters %s and \"%s\"".formatted(node, voters, CLIENT));
    }
    return node;
  }

  private List<String> runningVoters() {
    return voters.stream().filter(running::containsKey).toList();
  }

  private boolean hasMajority() {
    return runningVoters().size() > voters.size() / 2;
  }

  private static void pause() {
    try {
      Thread.sleep(POLL.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted while waiting for a leader", e);
    }
  }

  private static Path temporaryDirectory() {
    try {
      return Files.createTempDirectory("synod-test-");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
