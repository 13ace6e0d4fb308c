package dev.synod.benchmarks;

import dev.synod.benchmarks.harness.Cluster;
import dev.synod.benchmarks.harness.CpuMeter;
import dev.synod.benchmarks.harness.Driver;
import dev.synod.benchmarks.node.Library;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The processor time of a cluster that has nothing to do. */
@Command(name = "idle", description = "CPU use of each node at rest.")
final class Idle extends Benchmark {
  record Result(Library library, CpuMeter.Use cpu) {}

  @Option(
      names = "--libraries",
      split = ",",
      defaultValue = "synod,ratis_default_timeouts",
      description = "The libraries to measure.")
  private List<Library> libraries = List.of();

  @Option(names = "--warmup", description = "Unmeasured seconds at rest.")
  private double warmup = 15;

  @Option(names = "--seconds", description = "Measured seconds.")
  private double seconds = 10;

  @Override
  void run() throws IOException {
    var table = new Table("Library", "Mean % of a core per node", "Busiest node");
    for (Library library : libraries) {
      experiment(
          Cluster.Spec.of(library, nodeOptions),
          cluster -> {
            CpuMeter.Use cpu =
                output.record(new Result(library, measure(cluster, warmup, seconds))).cpu();
            table.row(
                table.flag(library.title(), cpu.disturbed()),
                cpu.meanNodePercent(),
                Collections.max(cpu.nodePercent()));
          });
    }
    table.print();
  }

  static CpuMeter.Use measure(Cluster cluster, double warmup, double seconds) throws Exception {
    long applied = cluster.agreedCount();
    Driver.pause(warmup);
    cluster.awaitSettled();
    var meter = new CpuMeter(cluster.voters());
    Driver.pause(seconds);
    CpuMeter.Use cpu = meter.read();
    cluster.checkApplied(applied);
    return cpu;
  }
}
