package dev.synod.benchmarks;

import dev.synod.benchmarks.harness.Cluster;
import dev.synod.benchmarks.harness.CpuMeter;
import dev.synod.benchmarks.harness.Driver;
import dev.synod.benchmarks.harness.MemberJvm;
import dev.synod.benchmarks.node.Library;
import dev.synod.benchmarks.node.Workload;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The time from SIGKILL of an idle leader to the next commit. */
@Command(name = "failover", description = "Time from kill -9 of the leader to the next commit.")
final class Failover extends Benchmark {
  record Result(
      Library library, int round, double failoverMs, double firstCommitMs, CpuMeter.Use cpu) {}

  @Option(
      names = "--libraries",
      split = ",",
      defaultValue = "synod,ratis_default_timeouts",
      description = "The libraries to measure.")
  private List<Library> libraries = List.of();

  @Option(names = "--rounds", description = "How often each library runs, on a new cluster.")
  private int rounds = 3;

  @Option(names = "--warmup", description = "Seconds of light load before the kill.")
  private double warmup = 2;

  @Option(names = "--pause", description = "Send SIGSTOP instead, which closes no connection.")
  private boolean pause;

  @Override
  void run() throws IOException {
    List<Result> results = new ArrayList<>();
    for (int round : IntStream.rangeClosed(1, rounds).toArray()) {
      for (Library library : libraries) {
        experiment(
            Cluster.Spec.of(library, nodeOptions),
            cluster -> results.add(output.record(measure(cluster, library, round))));
      }
    }
    var table = new Table("Library", "Failover ms", "Slowest ms", "Start to first commit ms");
    Table.groupBy(results, Result::library)
        .forEach(
            (library, runs) ->
                table.row(
                    table.flag(
                        library.title(), runs.stream().anyMatch(run -> run.cpu().disturbed())),
                    Table.median(runs, Result::failoverMs),
                    runs.stream().mapToDouble(Result::failoverMs).max().orElseThrow(),
                    Table.median(runs, Result::firstCommitMs)));
    table.print();
  }

  private Result measure(Cluster cluster, Library library, int round) throws Exception {
    cluster.awaitSettled();
    Driver.appending(cluster, cluster.leader(), Workload.of(1, 128)).measure(0, warmup);
    long applied = cluster.agreedCount();
    MemberJvm leader = cluster.leader();
    List<MemberJvm> survivors = cluster.followers();
    var committedAt = Cluster.nextCommit(survivors, applied).thenApply(done -> System.nanoTime());
    var meter = new CpuMeter(survivors);
    // The kill falls at a random phase of the heartbeat.
    Driver.pause(ThreadLocalRandom.current().nextDouble(0.5, 1));
    if (committedAt.isDone()) {
      throw new IllegalStateException("The leader changed before it was killed");
    }
    long killedAt = System.nanoTime();
    if (pause) {
      leader.pause();
    } else {
      cluster.kill(leader);
    }
    var result =
        new Result(
            library,
            round,
            (committedAt.get() - killedAt) / 1e6,
            cluster.firstCommitMs(),
            meter.read());
    cluster.kill(leader);
    cluster.agreedCount();
    return result;
  }
}
