package dev.synod.benchmarks;

import dev.synod.benchmarks.harness.Cluster;
import dev.synod.benchmarks.harness.CpuMeter;
import dev.synod.benchmarks.harness.Driver;
import dev.synod.benchmarks.node.Library;
import dev.synod.benchmarks.node.Sample;
import dev.synod.benchmarks.node.Workload;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Throughput and latency of each library, in interleaved rounds. */
@Command(name = "compare", description = "Throughput and latency beside other libraries.")
final class Compare extends Benchmark {
  record Result(
      Library library,
      String workload,
      int round,
      long opsPerSecond,
      Sample sample,
      CpuMeter.Use cpu) {}

  @Option(
      names = "--libraries",
      split = ",",
      defaultValue = "synod,aeron,jraft,ratis,floor",
      description = "Any of ${COMPLETION-CANDIDATES}.")
  private List<Library> libraries = List.of();

  @Option(
      names = "--workloads",
      split = ",",
      defaultValue = "1024x128,64x128,1x128,64x16384",
      description = "Calls in flight, and bytes in each.")
  private List<Workload> workloads = List.of();

  @Option(names = "--rounds", description = "How often each library runs, on a new cluster.")
  private int rounds = 3;

  @Option(names = "--warmup", description = "Unmeasured seconds before the first workload.")
  private double warmup = 40;

  @Option(names = "--rewarm", description = "Unmeasured seconds before each later one.")
  private double rewarm = 6;

  @Option(names = "--seconds", description = "Measured seconds for each workload.")
  private double seconds = 4;

  @Option(names = "--machines", description = "How many of Synod's machines share the calls.")
  private int machines = 1;

  private final List<Result> results = new ArrayList<>();

  @Override
  void run() throws IOException {
    for (int round : IntStream.rangeClosed(1, rounds).toArray()) {
      for (Library library : libraries) {
        experiment(
            Cluster.Spec.of(library, nodeOptions), cluster -> measure(cluster, library, round));
      }
    }
    print(results);
  }

  private void measure(Cluster cluster, Library library, int round) throws Exception {
    for (int i = 0; i < workloads.size(); i++) {
      Workload workload = workloads.get(i);
      var measured = driver(cluster, library, workload).measure(i == 0 ? warmup : rewarm, seconds);
      results.add(
          output.record(
              new Result(
                  library,
                  workload.label(),
                  round,
                  measured.sample().opsPerSecond(),
                  measured.sample(),
                  measured.cpu())));
    }
  }

  private Driver driver(Cluster cluster, Library library, Workload workload) throws Exception {
    int count = library == Library.SYNOD ? machines : 1;
    if (count == 1) {
      return Driver.appending(cluster, cluster.leader(), workload);
    }
    Cluster.each(cluster.voters(), host -> host.synod().growTo(count));
    return new Driver(
        cluster, cluster.leader(), workload, host -> host.synod().calls().askAll(), true);
  }

  static void print(List<Result> results) {
    var table =
        new Table(
            "Workload", "Library", "ops/s", "p50 ms", "p99 ms", "Synod's ratio", "Share of floor");
    Table.groupBy(results, Result::workload)
        .forEach(
            (workload, ofWorkload) -> {
              Map<Library, List<Result>> byLibrary = Table.groupBy(ofWorkload, Result::library);
              List<Result> synod = byLibrary.get(Library.SYNOD);
              List<Result> floor = byLibrary.get(Library.FLOOR);
              byLibrary.forEach(
                  (library, runs) ->
                      table.row(
                          workload,
                          table.flag(
                              library.title(),
                              runs.stream().anyMatch(run -> run.cpu().disturbed())),
                          throughput(runs),
                          Table.median(runs, run -> run.sample().p50Ms()),
                          Table.median(runs, run -> run.sample().p99Ms()),
                          synod == null || library == Library.SYNOD
                              ? ""
                              : Table.format(throughput(synod) / throughput(runs)) + "x",
                          floor == null
                              ? ""
                              : Math.round(100 * throughput(runs) / throughput(floor)) + "%"));
            });
    table.print();
  }

  static double throughput(List<Result> runs) {
    return Table.median(runs, Result::opsPerSecond);
  }
}
