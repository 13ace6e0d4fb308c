package dev.synod.benchmarks;

import dev.synod.benchmarks.harness.Cluster;
import dev.synod.benchmarks.harness.Driver;
import dev.synod.benchmarks.harness.MemberJvm;
import dev.synod.benchmarks.node.Library;
import dev.synod.benchmarks.node.Sample;
import dev.synod.benchmarks.node.Workload;
import java.io.IOException;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.pekko.Done;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Times voters that come back behind the others, and checks that all end in the same state. */
@Command(
    name = "transfer",
    description = "Catch-up from the tail and by snapshot, while writes continue.")
final class Transfer extends Benchmark {
  private static final int BLOCK = 64 << 10;
  private static final int BLOCKS_PER_MIB = (1 << 20) / BLOCK;
  private static final Workload BLOCKS = Workload.of(32, BLOCK);
  private static final Workload WRITES = Workload.of(16, 128);
  private static final int TAIL_MIB = 8;

  /** A little more than the default of synod.snapshot-after. */
  private static final int SNAPSHOT_AFTER_MIB = 20;

  enum Part {
    TAIL,
    SNAPSHOT,
    LEADER
  }

  /**
   * One voter's return.
   *
   * @param caughtUpMs from when its actor system was up
   * @param skipped the commands that it got in a snapshot
   * @param writes the other calls meanwhile
   */
  record Result(String name, int mib, double caughtUpMs, long skipped, Sample writes) {}

  @Option(
      names = "--mib",
      split = ",",
      defaultValue = "20,200",
      description = "The sizes of the state.")
  private List<Integer> sizes = List.of();

  @Option(names = "--parts", split = ",", description = "Any of ${COMPLETION-CANDIDATES}.")
  private Set<Part> parts = EnumSet.allOf(Part.class);

  @Option(names = "--heap", description = "Each node's heap in MiB.")
  private int heapMiB = 2048;

  private final Table table =
      new Table(
          "Case",
          "MiB",
          "Caught up, ms",
          "Commands in the snapshot",
          "Writes/s meanwhile",
          "Slowest write, ms");

  @Override
  void run() throws IOException {
    if (parts.contains(Part.TAIL)) {
      experiment(spec(3), this::fromTail);
    }
    if (parts.contains(Part.SNAPSHOT)) {
      for (int mib : sizes) {
        experiment(spec(5), cluster -> bySnapshot(cluster, mib));
      }
    }
    if (parts.contains(Part.LEADER)) {
      experiment(spec(3), cluster -> asLeader(cluster, Collections.max(sizes)));
    }
    table.print();
  }

  private Cluster.Spec spec(int voters) {
    return new Cluster.Spec(Library.SYNOD, voters, heapMiB, nodeOptions);
  }

  private void fromTail(Cluster cluster) throws Exception {
    cluster.awaitSettled();
    MemberJvm absent = cluster.followers().get(0);
    cluster.kill(absent);
    Driver.appending(cluster, cluster.leader(), Workload.of(1024, 128))
        .repeat((TAIL_MIB << 20) / 128);
    Result result = catchUp(cluster, absent, TAIL_MIB, returned -> "From the tail");
    if (result.skipped() != 0) {
      throw new IllegalStateException("The voter got a snapshot, not the tail");
    }
  }

  /** Two of five voters miss the state. The second to return loses its leader on the way. */
  private void bySnapshot(Cluster cluster, int mib) throws Exception {
    cluster.awaitSettled();
    List<MemberJvm> absent = cluster.followers().subList(0, 2);
    absent.forEach(cluster::kill);
    long stateCommands = fill(cluster, mib);

    Result calm = catchUp(cluster, absent.get(0), mib, returned -> "By snapshot");
    MemberJvm leader = cluster.leader();
    Result disturbed =
        catchUp(
            cluster,
            absent.get(1),
            mib,
            returned -> {
              Driver.pause(calm.caughtUpMs() / 2000);
              boolean unfinished = applied(returned) < stateCommands;
              cluster.kill(leader);
              return unfinished
                  ? "By snapshot, leader killed midway"
                  : "By snapshot, leader killed just after";
            });
    if (Math.min(calm.skipped(), disturbed.skipped()) < stateCommands) {
      throw new IllegalStateException("The state did not all come in a snapshot");
    }
  }

  /**
   * A voter misses the state, and starts together with just one other. Its id is the lower, which
   * wins a tie, but no call can choose the leader: the result says who led.
   */
  private void asLeader(Cluster cluster, int mib) throws Exception {
    cluster.awaitSettled();
    MemberJvm first = cluster.voters().get(0);
    cluster.kill(first);
    fill(cluster, mib);
    long before = cluster.agreedCount();
    List<MemberJvm> informed = cluster.voters();
    informed.forEach(cluster::kill);

    MemberJvm behind = cluster.start(first.id());
    cluster.start(informed.get(0).id());
    Cluster.each(cluster.nodes(), host -> Done.done());
    long start = System.nanoTime();
    behind.call(host -> host.startLoad(host.adapter()::append, WRITES, 1));
    behind.call(host -> host.load().finish());
    Sample write = behind.call(host -> host.load().sample());
    cluster.checkApplied(before + 1);
    double caughtUpMs = Cluster.millisSince(start);
    String name =
        cluster.leader().id() == behind.id()
            ? "Far behind, and leads"
            : "Far behind, and the other voter leads";
    report(new Result(name, mib, caughtUpMs, skipped(behind), write));
  }

  /**
   * Grows the state, and then writes enough for a snapshot of all of it to be taken.
   *
   * @return the applied count at which the state was complete
   */
  private static long fill(Cluster cluster, int mib) throws Exception {
    MemberJvm leader = cluster.leader();
    new Driver(cluster, leader, BLOCKS, host -> host.synod().calls().keep(), true)
        .repeat((long) mib * BLOCKS_PER_MIB);
    long complete = cluster.agreedCount();
    Driver.appending(cluster, leader, BLOCKS)
        .repeat((long) (mib + SNAPSHOT_AFTER_MIB) * BLOCKS_PER_MIB);
    return complete;
  }

  /** What befalls the cluster once the voter is back. It returns the name of the case. */
  private interface Event {
    String happen(MemberJvm returned) throws Exception;
  }

  private Result catchUp(Cluster cluster, MemberJvm absent, int mib, Event event) throws Exception {
    MemberJvm writer = cluster.followers().get(0);
    var driver = Driver.appending(cluster, writer, WRITES);
    long before = driver.start();
    MemberJvm returned = cluster.start(absent.id());
    returned.call(host -> Done.done());
    driver.sample();
    long start = System.nanoTime();
    String name = event.happen(returned);
    // It has caught up once it is no more than one poll behind the writer.
    var target = new AtomicLong(applied(writer));
    Cluster.await(
        "the voter to catch up", () -> applied(returned) >= target.getAndSet(applied(writer)));
    double caughtUpMs = Cluster.millisSince(start);
    // Go on to a write after the event, so that any stall that it caused is in the sample.
    Cluster.await("another write", () -> applied(writer) > target.get());
    Sample writes = driver.sample();
    driver.stop(before);
    return report(new Result(name, mib, caughtUpMs, skipped(returned), writes));
  }

  private Result report(Result result) throws IOException {
    table.row(
        result.name(),
        result.mib(),
        result.caughtUpMs(),
        result.skipped(),
        result.writes().opsPerSecond(),
        result.writes().maxMs());
    return output.record(result);
  }

  private static long applied(MemberJvm node) {
    return node.call(host -> host.adapter().appliedCount());
  }

  private static long skipped(MemberJvm node) {
    return node.call(host -> host.synod().appliedCount() - host.synod().appliedInThisRun());
  }
}
