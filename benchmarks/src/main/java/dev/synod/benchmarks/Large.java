package dev.synod.benchmarks;

import dev.synod.benchmarks.harness.Cluster;
import dev.synod.benchmarks.harness.Driver;
import dev.synod.benchmarks.harness.MemberJvm;
import dev.synod.benchmarks.node.Archive.Shape;
import dev.synod.benchmarks.node.Library;
import dev.synod.benchmarks.node.Workload;
import java.io.IOException;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Takes a large state through its life, and watches what a small machine beside it suffers. */
@Command(
    name = "large",
    description = "Snapshot, transfer and restart of a large state, beside a small machine.")
final class Large extends Benchmark {
  private static final Workload PROBE = Workload.of(1, 128);
  private static final int WARMUP_SECONDS = 8;

  /** A little more than the default of synod.snapshot-after. */
  private static final int SNAPSHOT_AFTER_MIB = 18;

  /** The slowest call is to the small machine. It is 0 where the step stops the caller too. */
  record Result(Shape shape, int mib, String step, double millis, double slowestCallMs) {}

  @Option(names = "--shapes", split = ",", description = "Any of ${COMPLETION-CANDIDATES}.")
  private Set<Shape> shapes = EnumSet.allOf(Shape.class);

  @Option(names = "--mib", description = "The size of the state on the heap.")
  private int mib = 200;

  @Option(names = "--heap", description = "Each node's heap in MiB.")
  private int heapMiB = 700;

  @Option(names = "--voters", description = "With fewer than three, nothing is transferred.")
  private int voters = 3;

  private final Table table =
      new Table("State", "MiB", "Step", "ms", "Slowest call to another machine, ms");

  @Override
  void run() throws IOException {
    var spec = new Cluster.Spec(Library.SYNOD, voters, heapMiB, nodeOptions.withJvmsCollector());
    for (Shape shape : shapes) {
      experiment(spec, cluster -> live(cluster, shape));
    }
    table.print();
  }

  private void live(Cluster cluster, Shape shape) throws Exception {
    cluster.awaitSettled();
    MemberJvm leader = cluster.leader();
    Cluster.each(cluster.voters(), host -> host.synod().archive(shape).hash());
    var probe = Driver.appending(cluster, leader, PROBE);
    probe.measure(WARMUP_SECONDS, 1);
    List<MemberJvm> absent = cluster.followers().stream().limit(voters < 3 ? 0 : 1).toList();
    absent.forEach(cluster::kill);

    int size = mib;
    beside(
        probe,
        shape,
        "Growth by commands",
        unused -> {
          leader.call(host -> host.synod().archive(shape).grow(size));
          long grown = appliedSlots(leader, shape);
          for (MemberJvm node : cluster.voters()) {
            Cluster.await("the state to grow", () -> appliedSlots(node, shape) >= grown);
          }
          Cluster.each(cluster.voters(), host -> host.synod().archive(shape).collectYoung());
        });
    long hash = leader.call(host -> host.synod().archive(shape).hash());
    long epoch = leader.call(host -> host.synod().epoch());

    beside(
        probe,
        shape,
        "Snapshot",
        unused -> {
          leader.call(host -> host.synod().archive(shape).lengthenLog(SNAPSHOT_AFTER_MIB));
          awaitState(cluster.voters(), shape, appliedSlots(leader, shape), hash);
        });
    long slots = appliedSlots(leader, shape);
    for (MemberJvm node : absent) {
      beside(
          probe,
          shape,
          "Start, transfer and restore",
          unused -> awaitState(List.of(cluster.start(node.id())), shape, slots, hash));
    }
    if (leader.call(host -> host.synod().epoch()) != epoch) {
      throw new IllegalStateException("There was an election");
    }

    List<MemberJvm> all = cluster.voters();
    all.forEach(cluster::kill);
    long start = System.nanoTime();
    for (MemberJvm node : all) {
      cluster.start(node.id());
    }
    Cluster.each(cluster.voters(), host -> host.synod().archive(shape).appliedSlots());
    awaitState(cluster.voters(), shape, slots, hash);
    report(new Result(shape, mib, "Restart of all", Cluster.millisSince(start), 0));
  }

  private void beside(Driver probe, Shape shape, String name, Cluster.Experiment step)
      throws Exception {
    long before = probe.start();
    long start = System.nanoTime();
    step.run(probe.cluster());
    double millis = Cluster.millisSince(start);
    double slowestMs = probe.sample().maxMs();
    probe.stop(before);
    report(new Result(shape, mib, name, millis, slowestMs));
  }

  private static void awaitState(List<MemberJvm> nodes, Shape shape, long slots, long hash) {
    for (MemberJvm node : nodes) {
      Cluster.await("the large machine to catch up", () -> appliedSlots(node, shape) >= slots);
      if (node.call(host -> host.synod().archive(shape).hash()) != hash) {
        throw new IllegalStateException("Node " + node.id() + " has another state");
      }
    }
  }

  private static long appliedSlots(MemberJvm node, Shape shape) {
    return node.call(host -> host.synod().archive(shape).appliedSlots());
  }

  private void report(Result result) throws IOException {
    table.row(
        result.shape(),
        result.mib(),
        result.step(),
        result.millis(),
        result.slowestCallMs() > 0 ? result.slowestCallMs() : "");
    output.record(result);
  }
}
