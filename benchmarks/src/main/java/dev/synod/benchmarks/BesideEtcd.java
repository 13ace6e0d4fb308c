package dev.synod.benchmarks;

import dev.synod.app.local.JvmTask;
import dev.synod.benchmarks.harness.Cluster;
import dev.synod.benchmarks.harness.CpuMeter;
import dev.synod.benchmarks.harness.StoreRig;
import dev.synod.benchmarks.node.Library;
import dev.synod.benchmarks.node.Sample;
import dev.synod.benchmarks.node.StoreHost;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The key-value store beside etcd. Both run throughout, and take turns under load. */
@Command(name = "store", description = "The key-value store beside etcd, each from a client.")
final class BesideEtcd extends Benchmark {
  record Result(
      String store,
      String workload,
      int round,
      long opsPerSecond,
      Sample sample,
      CpuMeter.Use cpu) {}

  private enum Use {
    MANY_PUTS("Put, 1,024 in flight"),
    MANY_GETS("Get, 1,024 in flight"),
    ONE_PUT("Put, 1 in flight"),
    ONE_GET("Get, 1 in flight"),
    WATCH("Put to watcher");

    private final String label;

    Use(String label) {
      this.label = label;
    }

    JvmTask<StoreHost, Sample> task(double warmup, double seconds) {
      return switch (this) {
        case MANY_PUTS -> host -> host.puts(1024, warmup, seconds);
        case MANY_GETS -> host -> host.gets(1024, warmup, seconds);
        case ONE_PUT -> host -> host.puts(1, warmup, seconds);
        case ONE_GET -> host -> host.gets(1, warmup, seconds);
        case WATCH -> host -> host.watched(warmup, seconds);
      };
    }
  }

  @Option(names = "--etcd", paramLabel = "PROGRAM", description = "The etcd server to start.")
  private String etcd = "etcd";

  @Option(names = "--rounds", description = "How often each store takes each workload.")
  private int rounds = 3;

  @Option(
      names = "--warmup",
      description = "Unmeasured seconds for each store, over all workloads.")
  private double warmup = 40;

  @Option(names = "--rewarm", description = "Unmeasured seconds before each measurement.")
  private double rewarm = 1;

  @Option(names = "--seconds", description = "Seconds for each measurement.")
  private double seconds = 3;

  private final List<Result> results = new ArrayList<>();

  @Override
  void run() throws IOException {
    String version = etcdVersion();
    experiment(Cluster.Spec.of(Library.SYNOD, nodeOptions), this::measure);
    System.out.printf(
        "%,d keys with values of %d bytes. %s%n%n", StoreHost.KEYS, StoreHost.VALUE_BYTES, version);
    print();
  }

  private String etcdVersion() throws IOException {
    Process process;
    try {
      process = new ProcessBuilder(etcd, "--version").start();
    } catch (IOException e) {
      throw new IOException("Install etcd, or give its path with --etcd", e);
    }
    try (var printed = process.inputReader()) {
      return String.valueOf(printed.readLine());
    }
  }

  private void measure(Cluster cluster) throws IOException {
    try (var rig = new StoreRig(nodeOptions)) {
      List<StoreRig.Client> clients = List.of(rig.synodClient(cluster), rig.etcdClient(etcd));
      for (StoreRig.Client client : clients) {
        client.call(StoreHost::fill);
        for (Use use : Use.values()) {
          client.call(use.task(0, warmup / Use.values().length));
        }
      }
      cluster.awaitSettled();
      for (int round = 1; round <= rounds; round++) {
        for (StoreRig.Client client : clients) {
          for (Use use : Use.values()) {
            var meter = new CpuMeter(cluster.nodes(), rig.processes());
            Sample sample = client.call(use.task(rewarm, seconds));
            results.add(
                output.record(
                    new Result(
                        client.store(),
                        use.label,
                        round,
                        sample.opsPerSecond(),
                        sample,
                        meter.read())));
          }
        }
      }
    }
  }

  /** A watch is compared by its median time, and the others by their throughput. */
  private void print() {
    var table = new Table("Workload", "Store", "ops/s", "p50 ms", "p99 ms", "Synod's ratio");
    Table.groupBy(results, Result::workload)
        .forEach(
            (workload, ofWorkload) -> {
              boolean timed = workload.equals(Use.WATCH.label);
              Map<String, List<Result>> byStore = Table.groupBy(ofWorkload, Result::store);
              double synod = speed(byStore.getOrDefault("Synod", ofWorkload), timed);
              byStore.forEach(
                  (store, runs) ->
                      table.row(
                          workload,
                          table.flag(store, runs.stream().anyMatch(run -> run.cpu().disturbed())),
                          timed ? "" : Table.median(runs, Result::opsPerSecond),
                          Table.median(runs, run -> run.sample().p50Ms()),
                          Table.median(runs, run -> run.sample().p99Ms()),
                          store.equals("Synod")
                              ? ""
                              : Table.format(synod / speed(runs, timed)) + "x"));
            });
    table.print();
  }

  private static double speed(List<Result> runs, boolean timed) {
    return timed
        ? 1 / Table.median(runs, run -> run.sample().p50Ms())
        : Table.median(runs, Result::opsPerSecond);
  }
}
