package dev.synod.app.local;

import static java.util.stream.Collectors.joining;

import com.typesafe.config.ConfigUtil;
import dev.synod.cluster.Synod;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.stream.StreamSupport;
import org.apache.pekko.Done;
import org.apache.pekko.cluster.MemberStatus;
import org.apache.pekko.cluster.typed.Cluster;

/**
 * Synod nodes in JVMs of their own, on loopback, joined as a Pekko Cluster.
 *
 * <pre>{@code
 * try (var cluster = new LocalCluster(directory, "a", "b", "c")) {
 *   cluster.start(cluster.nodes());
 *   cluster.awaitReady();
 *   cluster.leader().kill();
 *   cluster.running().get(0).call(system -> Synod.get(system).decide(...)).join();
 * }
 * }</pre>
 */
public final class LocalCluster implements AutoCloseable {
  public static final String SYSTEM_NAME = "synod";

  /** The limit on every wait. It is reached only when something is wrong. */
  public static final Duration PATIENCE = Duration.ofSeconds(90);

  private static final Polling POLLING = new Polling(Duration.ofMillis(50), PATIENCE);

  private final Path home;
  private final List<LocalNode> nodes = new CopyOnWriteArrayList<>();
  private final List<LocalNode> clients = new CopyOnWriteArrayList<>();
  private final List<Task<?>> startTasks = new ArrayList<>();
  private String settings = "";
  private boolean closed;

  /** Prepares the voters, with their files under {@code home}, and starts nothing. */
  public LocalCluster(Path home, String... voters) {
    this.home = home.toAbsolutePath();
    for (String id : voters) {
      add(id);
    }
  }

  /** Adds a node to {@code synod.voters} for the JVMs started from now on. */
  public LocalNode add(String id) {
    int port = Loopback.freePorts(1, free -> nodes.stream().anyMatch(node -> node.port() == free));
    var node = new LocalNode(id, port, home);
    nodes.add(node);
    return node;
  }

  /** Adds a node that has no {@code synod.node-id}. */
  public LocalNode addClient(String name) {
    LocalNode node = add(name);
    clients.add(node);
    return node;
  }

  /** Kills a node, and leaves it out of {@code synod.voters} from now on. */
  public void remove(LocalNode node) {
    node.kill();
    nodes.remove(node);
  }

  /** Adds HOCON, which overrides this class's own, for the JVMs started from now on. */
  public void configure(String hocon) {
    settings += hocon + "\n";
  }

  /** Runs the task first in each JVM started from now on. Its result is ignored. */
  public void onStart(Task<?> task) {
    startTasks.add(task);
  }

  public List<LocalNode> nodes() {
    return List.copyOf(nodes);
  }

  public List<LocalNode> running() {
    return nodes.stream().filter(LocalNode::isRunning).toList();
  }

  public LocalNode node(String id) {
    return nodes.stream().filter(node -> node.id().equals(id)).findFirst().orElseThrow();
  }

  public void start(LocalNode node) {
    start(List.of(node));
  }

  /** Starts the nodes side by side, and returns once Synod and the start tasks have run in each. */
  public void start(List<LocalNode> starting) {
    List<LocalNode> seeds = running().isEmpty() ? starting.subList(0, 1) : running();
    starting.stream().map(node -> launch(node, seeds)).toList().forEach(CompletableFuture::join);
  }

  private synchronized CompletableFuture<Done> launch(LocalNode node, List<LocalNode> seeds) {
    if (closed) {
      throw new IllegalStateException("The cluster is closed");
    }
    node.launch(configuration(node, seeds));
    List<Task<?>> tasks = List.copyOf(startTasks);
    return node.call(
        system -> {
          Synod.get(system);
          for (Task<?> task : tasks) {
            task.run(system);
          }
          return CompletableFuture.completedFuture(Done.done());
        });
  }

  private String configuration(LocalNode node, List<LocalNode> seeds) {
    return """
        include required(classpath("standalone.conf"))
        synod {
          node-id = %s
          voters { %s }
          data-dir = %s
        }
        pekko.remote.artery.canonical { hostname = "%s", port = %d }
        pekko.cluster {
          seed-nodes = [%s]
          seed-node-timeout = 1s
          gossip-interval = 300ms
          leader-actions-interval = 300ms
        }
        %s
        """
        .formatted(
            clients.contains(node) ? "null" : node.id(),
            nodes.stream()
                .filter(n -> !clients.contains(n))
                .map(n -> n.id() + " = \"" + n.address() + '"')
                .collect(joining(", ")),
            ConfigUtil.quoteString(node.dataDir().toString()),
            Loopback.HOST,
            node.port(),
            seeds.stream()
                .map(seed -> "\"pekko://%s@%s\"".formatted(SYSTEM_NAME, seed.address()))
                .collect(joining(", ")),
            settings);
  }

  /** Waits until every running node sees them all as members of the Pekko Cluster. */
  public void awaitMembers() {
    awaitMembers(running());
  }

  /** Waits until these nodes are a Pekko Cluster of their own. */
  public void awaitMembers(List<LocalNode> members) {
    for (LocalNode node : members) {
      await(node + " to see the members " + members, () -> membersUp(node) == members.size());
    }
  }

  private static long membersUp(LocalNode node) {
    return node.get(
        system ->
            StreamSupport.stream(Cluster.get(system).state().getMembers().spliterator(), false)
                .filter(member -> member.status().equals(MemberStatus.up()))
                .count());
  }

  /** Waits until every running node says that it is ready. */
  public void awaitReady() {
    for (LocalNode node : running()) {
      await(node + " to be ready", () -> node.get(system -> Synod.get(system).status().ready()));
    }
  }

  /** Waits until all running nodes name the same running leader. None of them may be paused. */
  public LocalNode leader() {
    return POLLING.awaitValue(
        "a leader",
        () -> {
          List<String> named = running().stream().map(LocalCluster::leaderOf).distinct().toList();
          return running().stream().filter(node -> named.equals(List.of(node.id()))).findFirst();
        });
  }

  private static String leaderOf(LocalNode node) {
    return node.get(system -> Synod.get(system).status().leader().orElse(""));
  }

  /** Polls until the condition holds, and fails after {@link #PATIENCE}. */
  public static void await(String what, BooleanSupplier condition) {
    POLLING.await(what, condition);
  }

  /** Kills every node. Any thread may call it. */
  @Override
  public synchronized void close() {
    closed = true;
    nodes.forEach(LocalNode::kill);
  }
}
