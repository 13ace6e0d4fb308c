package dev.synod.benchmarks.node;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.synod.app.local.TaskServer;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.nio.file.Path;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.apache.pekko.Done;
import org.jspecify.annotations.Nullable;

/** The main class of a member's JVM. It hosts one library, and runs the harness's tasks in turn. */
public final class Host {
  private final Adapter adapter;
  private @Nullable Load load;

  private Host(Adapter adapter) {
    this.adapter = adapter;
  }

  /** Takes the library, and the components of a {@link Member}. */
  public static void main(String[] args) throws IOException {
    // The command line's logback.xml is on the class path too.
    System.getProperties().putIfAbsent("logback.configurationFile", "benchmark-logback.xml");
    var member =
        new Member(
            Integer.parseInt(args[1]),
            Integer.parseInt(args[2]),
            Integer.parseInt(args[3]),
            Path.of(args[4]),
            Path.of(args[5]));
    TaskServer.serve(() -> new Host(Library.valueOf(args[0]).start(member)));
  }

  public Adapter adapter() {
    return adapter;
  }

  public SynodAdapter synod() {
    return (SynodAdapter) adapter;
  }

  public Done startLoad(Operation operation, Workload workload, long limit) {
    load = new Load(operation, workload, limit);
    return Done.done();
  }

  public Load load() {
    return Objects.requireNonNull(load, "No load was started");
  }

  /** Appends as soon as this member leads, and returns once it has applied more than before. */
  public Done probe(long appliedBefore) throws InterruptedException {
    while (adapter.appliedCount() <= appliedBefore) {
      if (adapter.isLeader()) {
        try {
          adapter.append(new byte[128]).toCompletableFuture().get(30, SECONDS);
          break;
        } catch (ExecutionException | TimeoutException e) {
          System.err.println("The probe will try again after " + e);
        }
      }
      Thread.sleep(2);
    }
    return Done.done();
  }

  /** The bytes that survive a full collection. */
  public long liveHeap() {
    System.gc();
    return ManagementFactory.getMemoryPoolMXBeans().stream()
        .filter(pool -> pool.getType() == MemoryType.HEAP)
        .mapToLong(pool -> pool.getCollectionUsage().getUsed())
        .sum();
  }
}
