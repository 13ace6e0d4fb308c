package dev.synod.benchmarks;

import dev.synod.benchmarks.harness.Cluster;
import dev.synod.benchmarks.harness.Driver;
import dev.synod.benchmarks.harness.MemberJvm;
import dev.synod.benchmarks.node.Library;
import dev.synod.benchmarks.node.Workload;
import java.io.IOException;
import java.util.List;
import org.apache.pekko.Done;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Shows whether the time that a killed voter needs to come back depends on the history. */
@Command(name = "restart", description = "Time from JVM start to caught up, after many commands.")
final class Restart extends Benchmark {
  record Result(
      long commands, double diskMiB, double systemUpMs, double caughtUpMs, long replayed) {}

  @Option(
      names = "--commands",
      split = ",",
      defaultValue = "1000000,10000000",
      description = "The lengths of history, in rising order.")
  private List<Long> lengths = List.of();

  @Override
  void run() throws IOException {
    var table =
        new Table(
            "Commands", "Disk MiB", "Actor system up, ms", "Caught up, ms", "Commands replayed");
    experiment(
        Cluster.Spec.of(Library.SYNOD, nodeOptions),
        cluster -> {
          cluster.awaitSettled();
          for (long commands : lengths) {
            Result result = output.record(measure(cluster, commands));
            table.row(
                commands,
                result.diskMiB(),
                result.systemUpMs(),
                result.caughtUpMs(),
                result.replayed());
          }
        });
    table.print();
  }

  private static Result measure(Cluster cluster, long commands) throws Exception {
    MemberJvm leader = cluster.leader();
    var driver = Driver.appending(cluster, leader, Workload.of(1024, 128));
    driver.repeat(Math.max(0, commands - cluster.agreedCount()));
    long applied = cluster.agreedCount();
    long slots = leader.call(host -> host.synod().appliedSlots());
    MemberJvm killed = cluster.followers().get(0);
    cluster.kill(killed);
    double diskMiB = killed.diskBytes() / (double) (1 << 20);

    long start = System.nanoTime();
    MemberJvm restarted = cluster.start(killed.id());
    restarted.call(host -> Done.done());
    double systemUpMs = Cluster.millisSince(start);
    Cluster.await(
        "the voter to catch up",
        () -> restarted.call(host -> host.synod().appliedSlots()) >= slots);
    double caughtUpMs = Cluster.millisSince(start);
    long replayed = restarted.call(host -> host.synod().appliedInThisRun());

    restarted.call(host -> host.adapter().append(new byte[128]).toCompletableFuture().get());
    cluster.checkApplied(applied + 1);
    return new Result(commands, diskMiB, systemUpMs, caughtUpMs, replayed);
  }
}
