package dev.synod.benchmarks;

import dev.synod.benchmarks.harness.Cluster;
import dev.synod.benchmarks.harness.CpuMeter;
import dev.synod.benchmarks.harness.Driver;
import dev.synod.benchmarks.harness.MemberJvm;
import dev.synod.benchmarks.node.Library;
import dev.synod.benchmarks.node.Operation;
import dev.synod.benchmarks.node.Sample;
import dev.synod.benchmarks.node.Task;
import dev.synod.benchmarks.node.Workload;
import java.io.IOException;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Synod's features, each through the call that users make. */
@Command(name = "wide", description = "Each of Synod's features, for a few seconds.")
final class Wide extends Benchmark {
  private static final Workload BUSY = Workload.of(1024, 128);
  private static final Workload MODERATE = Workload.of(64, 128);
  private static final Workload SINGLE = Workload.of(1, 128);
  private static final int LARGEST_COMMAND = 192 << 10;

  /** The first six share a cluster. */
  enum Part {
    ASK,
    SIZES,
    QUERY,
    DECIDE,
    LEASE,
    CLIENT,
    GROUPS,
    FIVE
  }

  record Busy(String name, String workload, long opsPerSecond, Sample sample, CpuMeter.Use cpu) {}

  record Resting(String name, CpuMeter.Use cpu) {}

  record Timed(String name, double millis) {}

  @Option(names = "--parts", split = ",", description = "Any of ${COMPLETION-CANDIDATES}.")
  private Set<Part> parts = EnumSet.allOf(Part.class);

  @Option(names = "--warmup", description = "Unmeasured seconds of load on each new cluster.")
  private double warmup = 10;

  @Option(names = "--rewarm", description = "Unmeasured seconds before each row.")
  private double rewarm = 1;

  @Option(names = "--seconds", description = "Measured seconds for each row.")
  private double seconds = 2;

  private final Table calls = new Table("Call", "In flight", "ops/s", "p50 ms", "p99 ms");
  private final Table rest = new Table("At rest", "Mean % of a core per node");
  private final Table starts = new Table("Start", "ms");

  @Override
  void run() throws IOException {
    var three = Cluster.Spec.of(Library.SYNOD, nodeOptions);
    if (parts.stream().anyMatch(part -> part != Part.GROUPS && part != Part.FIVE)) {
      experiment(three, this::features);
    }
    if (parts.contains(Part.GROUPS)) {
      experiment(three, this::groups);
    }
    if (parts.contains(Part.FIVE)) {
      experiment(
          new Cluster.Spec(Library.SYNOD, 5, three.heapMiB(), nodeOptions), this::fiveVoters);
    }
    List.of(calls, rest, starts).forEach(Table::print);
  }

  private void features(Cluster cluster) throws Exception {
    timed("JVM start to first commit, three voters", cluster.firstCommitMs());
    warmUp(cluster);
    for (Part part : EnumSet.copyOf(parts)) {
      switch (part) {
        case ASK -> asks(cluster);
        case SIZES -> sizes(cluster);
        case QUERY -> queries(cluster);
        case DECIDE -> decisions(cluster);
        case LEASE -> leases(cluster);
        case CLIENT -> client(cluster);
        case GROUPS, FIVE -> {}
      }
    }
  }

  private void asks(Cluster cluster) throws Exception {
    MemberJvm leader = cluster.leader();
    askFrom("ask on the leader", cluster, leader);
    askFrom("ask on a follower", cluster, cluster.followers().get(0));
    busy(
        "ask with a RequestId",
        new Driver(cluster, leader, BUSY, host -> host.synod().calls().askWithId(), true));
    busy(
        "ask with Jackson records",
        new Driver(cluster, leader, BUSY, host -> host.synod().calls().askWithRecords(), true));
    busy(
        "ask from 32 threads",
        Driver.appending(cluster, leader, new Workload(BUSY.inFlight(), BUSY.bytes(), 32)));
  }

  private void sizes(Cluster cluster) throws Exception {
    for (int bytes : List.of(16, 1 << 10, 16 << 10, LARGEST_COMMAND)) {
      busy("ask by size", Driver.appending(cluster, cluster.leader(), Workload.of(64, bytes)));
    }
  }

  private void queries(Cluster cluster) throws Exception {
    long count = cluster.agreedCount();
    Task<Operation> query = host -> host.synod().calls().query(count);
    for (Workload workload : List.of(BUSY, SINGLE)) {
      busy("query on the leader", new Driver(cluster, cluster.leader(), workload, query, false));
      busy(
          "query on a follower",
          new Driver(cluster, cluster.followers().get(0), workload, query, false));
    }
  }

  /** Counted, not timed, since each call stores another name. */
  private void decisions(Cluster cluster) throws Exception {
    var driver =
        new Driver(
            cluster, cluster.leader(), MODERATE, host -> host.synod().calls().decide(), false);
    long measured = 5_000;
    long stored = 0;
    for (long names : List.of(10_000L, 100_000L)) {
      driver.repeat(names - stored);
      var meter = new CpuMeter(cluster.nodes());
      row(
          "decide, " + Table.format(names) + " names stored",
          MODERATE,
          new Driver.Measurement(driver.repeat(measured), meter.read()));
      stored = names + measured;
    }
  }

  private void leases(Cluster cluster) throws Exception {
    MemberJvm holder = cluster.leader();
    for (long held : List.of(1L, 1000L)) {
      new Driver(cluster, holder, MODERATE, host -> host.synod().calls().hold(), false)
          .repeat(held);
      for (Workload workload : List.of(MODERATE, SINGLE)) {
        busy(
            "acquire and release a lease, " + Table.format(held) + " held",
            new Driver(
                cluster,
                holder,
                workload,
                host -> host.synod().calls().acquireAndRelease(),
                false));
      }
      resting("Leases held: " + Table.format(held), cluster);
      new Driver(cluster, holder, MODERATE, host -> host.synod().calls().releaseHeld(), false)
          .repeat(held);
    }
  }

  private void client(Cluster cluster) throws Exception {
    MemberJvm client = cluster.start(cluster.voters().size());
    cluster.awaitSettled();
    Driver.appending(cluster, client, BUSY).measure(warmup / 2, seconds);
    askFrom("ask on a client", cluster, client);
  }

  private void groups(Cluster cluster) throws Exception {
    warmUp(cluster);
    for (int groups : List.of(1, 10, 100, 1000)) {
      String name = "Groups: " + Table.format((long) groups);
      var driver =
          new Driver(cluster, cluster.leader(), BUSY, host -> host.synod().calls().askAll(), true);
      long start = System.nanoTime();
      Cluster.each(cluster.voters(), host -> host.synod().growTo(groups));
      driver.repeat(groups);
      timed(name + ", init of the new ones to a commit in each", Cluster.millisSince(start));
      if (groups <= 100) {
        busy("ask, groups: " + groups, driver);
      }
      resting(name, cluster);
    }
  }

  private void fiveVoters(Cluster cluster) throws Exception {
    timed("JVM start to first commit, five voters", cluster.firstCommitMs());
    warmUp(cluster);
    askFrom("ask with five voters", cluster, cluster.leader());
  }

  private void warmUp(Cluster cluster) throws Exception {
    cluster.awaitSettled();
    Driver.appending(cluster, cluster.leader(), BUSY).measure(warmup, seconds);
  }

  private void askFrom(String name, Cluster cluster, MemberJvm caller) throws Exception {
    busy(name, Driver.appending(cluster, caller, BUSY));
    busy(name, Driver.appending(cluster, caller, SINGLE));
  }

  private void busy(String name, Driver driver) throws Exception {
    row(name, driver.workload(), driver.measure(rewarm, seconds));
  }

  private void row(String name, Workload workload, Driver.Measurement measured) throws IOException {
    Sample sample = measured.sample();
    output.record(new Busy(name, workload.label(), sample.opsPerSecond(), sample, measured.cpu()));
    calls.row(
        calls.flag(name, measured.cpu().disturbed()),
        workload.label(),
        sample.opsPerSecond(),
        sample.p50Ms(),
        sample.p99Ms());
  }

  /** The kernel counts processor time coarsely, so these windows are twice as long. */
  private void resting(String name, Cluster cluster) throws Exception {
    CpuMeter.Use cpu = Idle.measure(cluster, 2 * rewarm, 2 * seconds);
    output.record(new Resting(name, cpu));
    rest.row(rest.flag(name, cpu.disturbed()), cpu.meanNodePercent());
  }

  private void timed(String name, double millis) throws IOException {
    output.record(new Timed(name, millis));
    starts.row(name, millis);
  }
}
