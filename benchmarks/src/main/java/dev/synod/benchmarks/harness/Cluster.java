package dev.synod.benchmarks.harness;

import dev.synod.app.local.Polling;
import dev.synod.benchmarks.node.Library;
import dev.synod.benchmarks.node.Member;
import dev.synod.benchmarks.node.Task;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.BooleanSupplier;

/** A set of JVMs on loopback, which lasts for one experiment. */
public final class Cluster {
  private static final Polling POLLING = new Polling(Duration.ofMillis(20), Duration.ofMinutes(2));
  private static final int LOG_LINES = 30;

  /** What to start. */
  public record Spec(Library library, int voters, int heapMiB, NodeOptions options) {
    public static Spec of(Library library, NodeOptions options) {
      return new Spec(library, 3, 1024, options);
    }
  }

  public interface Experiment {
    void run(Cluster cluster) throws Exception;
  }

  private final Map<Integer, MemberJvm> nodes = new ConcurrentSkipListMap<>();
  private final Spec spec;
  private final Scratch scratch;
  private double firstCommitMs;
  private boolean closed;

  private Cluster(Spec spec) throws IOException {
    this.spec = spec;
    scratch = Scratch.create();
  }

  /**
   * Runs the experiment on a new cluster that has committed once, and removes the cluster.
   *
   * @return false if it failed, which is reported with the end of each node's log
   */
  public static boolean run(Spec spec, Experiment experiment) throws IOException {
    var cluster = new Cluster(spec);
    Runtime.getRuntime().addShutdownHook(new Thread(cluster::close));
    try {
      cluster.form();
      experiment.run(cluster);
      return true;
    } catch (Exception e) {
      cluster.printLogs();
      System.err.println("FAILED: " + spec.library().title());
      e.printStackTrace();
      return false;
    } finally {
      cluster.close();
    }
  }

  /** Waits until the condition holds, for a bounded time. */
  public static void await(String what, BooleanSupplier condition) {
    POLLING.await(what, condition);
  }

  public static double millisSince(long nanoTime) {
    return (System.nanoTime() - nanoTime) / 1e6;
  }

  /** The time from launching the JVMs to the first commit. */
  public double firstCommitMs() {
    return firstCommitMs;
  }

  /** Starts a node on whatever its directory holds. An id beyond the voters' starts a client. */
  public synchronized MemberJvm start(int id) throws IOException {
    if (closed) {
      throw new IOException("The cluster was closed");
    }
    Path home = scratch.home(id);
    var member =
        new Member(
            id,
            spec.voters(),
            scratch.firstPort(),
            Files.createDirectories(home.resolve("data")),
            scratch.sharedMemory());
    var node =
        new MemberJvm(
            spec.library(),
            member,
            spec.options().jvmFlags(spec.library(), spec.heapMiB(), id),
            home);
    nodes.put(id, node);
    return node;
  }

  /** The nodes that run, clients included. One that died unbidden is among them, and fails. */
  public List<MemberJvm> nodes() {
    return List.copyOf(nodes.values());
  }

  public List<MemberJvm> voters() {
    return nodes().stream().filter(MemberJvm::isVoter).toList();
  }

  /** Sends SIGKILL. */
  public void kill(MemberJvm node) {
    nodes.remove(node.id());
    node.kill();
  }

  public MemberJvm leader() {
    await("one leader", () -> leaders().size() == 1);
    return leaders().get(0);
  }

  public List<MemberJvm> followers() {
    MemberJvm leader = leader();
    return voters().stream().filter(node -> node.id() != leader.id()).toList();
  }

  /** Has each of these nodes try to commit, and completes when one has. */
  public static CompletableFuture<?> nextCommit(List<MemberJvm> candidates, long applied) {
    return CompletableFuture.anyOf(
        candidates.stream()
            .map(node -> node.submit(host -> host.probe(applied)))
            .toArray(CompletableFuture<?>[]::new));
  }

  public void awaitSettled() {
    await(
        "the nodes to join",
        () -> !each(nodes(), host -> host.adapter().isSettled()).contains(false));
  }

  /** Waits until all running voters have applied equally many commands, and returns how many. */
  public long agreedCount() {
    List<Long> counts = new ArrayList<>();
    try {
      await(
          "equal applied counts",
          () -> {
            counts.clear();
            counts.addAll(each(voters(), host -> host.adapter().appliedCount()));
            return Set.copyOf(counts).size() == 1;
          });
    } catch (IllegalStateException timedOut) {
      if (spec.library() == Library.SYNOD) {
        each(voters(), host -> host.synod().status()).forEach(System.err::println);
      }
      throw new IllegalStateException("The applied counts differ: " + counts, timedOut);
    }
    return counts.get(0);
  }

  /** Checks that each running voter applied just this many commands, and Synod's the same ones. */
  public void checkApplied(long expected) {
    if (spec.library() == Library.SYNOD) {
      each(voters(), host -> host.synod().showStates());
    }
    long applied = agreedCount();
    if (applied != expected) {
      throw new IllegalStateException(applied + " commands were applied, not " + expected);
    }
    if (spec.library() == Library.SYNOD
        && Set.copyOf(each(voters(), host -> host.synod().digests())).size() != 1) {
      throw new IllegalStateException("The replicas' states differ");
    }
  }

  /** Runs the task on all these nodes at once. */
  public static <R> List<R> each(List<MemberJvm> nodes, Task<R> task) {
    List<CompletableFuture<R>> results = nodes.stream().map(node -> node.submit(task)).toList();
    return results.stream().map(CompletableFuture::join).toList();
  }

  private void form() throws Exception {
    long start = System.nanoTime();
    for (int id = 0; id < spec.voters(); id++) {
      start(id);
    }
    nextCommit(voters(), 0).get();
    firstCommitMs = millisSince(start);
    agreedCount();
  }

  private List<MemberJvm> leaders() {
    return voters().stream().filter(node -> node.call(host -> host.adapter().isLeader())).toList();
  }

  private void printLogs() throws IOException {
    for (MemberJvm node : nodes()) {
      System.err.println("--- node " + node.id() + (node.isAlive() ? "" : " (exited)"));
      List<String> log = Files.readAllLines(scratch.home(node.id()).resolve("log"));
      log.stream().skip(Math.max(0, log.size() - LOG_LINES)).forEach(System.err::println);
    }
  }

  private synchronized void close() {
    if (!closed) {
      closed = true;
      nodes().stream().map(MemberJvm::stop).toList().forEach(CompletableFuture::join);
      scratch.delete();
    }
  }
}
