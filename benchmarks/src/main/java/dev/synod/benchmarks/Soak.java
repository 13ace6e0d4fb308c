package dev.synod.benchmarks;

import dev.synod.benchmarks.harness.Cluster;
import dev.synod.benchmarks.harness.Driver;
import dev.synod.benchmarks.harness.MemberJvm;
import dev.synod.benchmarks.node.Host;
import dev.synod.benchmarks.node.Library;
import dev.synod.benchmarks.node.Sample;
import dev.synod.benchmarks.node.Workload;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Shows whether heap, disk, speed and leader stay as they are under a long saturating load. */
@Command(name = "soak", description = "Saturating load in small heaps, with one voter down.")
final class Soak extends Benchmark {
  private static final double MIB = 1 << 20;

  /** The heap and the disk are the largest among the nodes. */
  record Point(
      double atSeconds,
      long opsPerSecond,
      double p99Ms,
      double liveHeapMiB,
      double diskMiB,
      long epoch) {}

  @Option(names = "--minutes", description = "How long the load runs.")
  private double minutes = 10;

  @Option(names = "--every", description = "Seconds between samples.")
  private double every = 10;

  @Option(names = "--heap", description = "Each node's heap in MiB.")
  private int heapMiB = 256;

  @Option(
      names = "--workload",
      defaultValue = "1024x128",
      description = "Calls in flight, and bytes in each.")
  private Workload workload = Workload.of(1024, 128);

  @Option(names = "--all-up", description = "Kill no voter.")
  private boolean allUp;

  private final List<Point> points = new ArrayList<>();

  @Override
  void run() throws IOException {
    experiment(new Cluster.Spec(Library.SYNOD, 3, heapMiB, nodeOptions), this::soak);
    var table =
        new Table(
            "Up to second",
            "Median ops/s",
            "Worst p99 ms",
            "Most live heap MiB",
            "Most disk MiB",
            "Epoch");
    int perRow = Math.max(1, points.size() / 5);
    for (int from = 0; from < points.size(); from += perRow) {
      List<Point> span = points.subList(from, Math.min(from + perRow, points.size()));
      Point last = span.get(span.size() - 1);
      table.row(
          Math.round(last.atSeconds()),
          Table.median(span, Point::opsPerSecond),
          most(span, Point::p99Ms),
          most(span, Point::liveHeapMiB),
          most(span, Point::diskMiB),
          last.epoch());
    }
    table.print();
  }

  private void soak(Cluster cluster) throws Exception {
    cluster.awaitSettled();
    MemberJvm leader = cluster.leader();
    long epoch = leader.call(host -> host.synod().epoch());
    if (!allUp) {
      cluster.kill(cluster.followers().get(0));
    }
    var driver = Driver.appending(cluster, leader, workload);
    long before = driver.start();
    long start = System.nanoTime();
    while (Cluster.millisSince(start) < minutes * 60_000) {
      Driver.pause(every);
      Point point = output.record(sample(driver, Cluster.millisSince(start) / 1000));
      points.add(point);
      if (point.epoch() != epoch || cluster.leader().id() != leader.id()) {
        throw new IllegalStateException(
            "The leader changed from epoch "
                + epoch
                + ": "
                + leader.call(host -> host.synod().status()));
      }
    }
    driver.stop(before);
    System.out.println(
        "No call failed and the leader stayed, through "
            + Table.format(cluster.agreedCount() - before)
            + " commands.\n");
  }

  private static Point sample(Driver driver, double atSeconds) throws Exception {
    List<MemberJvm> nodes = driver.cluster().nodes();
    Sample sample = driver.sample();
    return new Point(
        atSeconds,
        sample.opsPerSecond(),
        sample.p99Ms(),
        most(Cluster.each(nodes, Host::liveHeap), bytes -> bytes / MIB),
        most(nodes, node -> node.diskBytes() / MIB),
        driver.from().call(host -> host.synod().epoch()));
  }

  private static <T> double most(List<T> items, ToDoubleFunction<T> value) {
    return items.stream().mapToDouble(value).max().orElseThrow();
  }
}
