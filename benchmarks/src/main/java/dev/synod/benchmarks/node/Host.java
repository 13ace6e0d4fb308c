package dev.synod.benchmarks.node;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.EOFException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.apache.pekko.Done;
import org.jspecify.annotations.Nullable;

/** The main class of a node's JVM. It hosts one replica, and runs the harness's tasks in turn. */
public final class Host {
  private final Replica replica;
  private @Nullable Load load;

  private Host(Replica replica) {
    this.replica = replica;
  }

  /** Takes the harness's socket, the library, and the components of a {@link Member}. */
  public static void main(String[] args) {
    ProcessHandle.current()
        .parent()
        .ifPresent(
            harness -> {
              var unused = harness.onExit().thenRun(() -> Runtime.getRuntime().halt(1));
            });
    var member =
        new Member(
            Integer.parseInt(args[2]),
            Integer.parseInt(args[3]),
            Integer.parseInt(args[4]),
            Path.of(args[5]),
            Path.of(args[6]));
    try (SocketChannel harness = SocketChannel.open(UnixDomainSocketAddress.of(args[0]))) {
      new Host(Library.valueOf(args[1]).start(member)).serve(new Pipe(harness));
    } catch (EOFException dismissed) {
      System.exit(0);
    } catch (Throwable e) {
      e.printStackTrace();
      System.exit(1);
    }
  }

  private void serve(Pipe harness) throws Exception {
    while (true) {
      harness.send(((Task<?>) harness.receive()).run(this));
    }
  }

  public Replica replica() {
    return replica;
  }

  public SynodReplica synod() {
    return (SynodReplica) replica;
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
    while (replica.appliedCount() <= appliedBefore) {
      if (replica.isLeader()) {
        try {
          replica.append(new byte[128]).toCompletableFuture().get(30, SECONDS);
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
