package dev.synod.benchmarks;

import dev.synod.benchmarks.harness.Cluster;
import dev.synod.benchmarks.harness.CpuMeter;
import dev.synod.benchmarks.harness.Driver;
import dev.synod.benchmarks.harness.MemberJvm;
import dev.synod.benchmarks.node.Library;
import dev.synod.benchmarks.node.Ticker;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** How soon and how fast the events of commands at the leader reach readers on another node. */
@Command(name = "events", description = "From a write to its readers, on a follower and a client.")
final class Events extends Benchmark {
  private static final int CLIENT = 3;
  private static final int IN_FLIGHT = 1024;

  /** Longer than the leader waits before it tells followers of a decision. */
  private static final int PAUSE_MILLIS = 50;

  /** The times are from the call until its reply, and until the last reader has the event. */
  record Result(
      String node,
      int readers,
      double replyMs,
      double medianMs,
      double p99Ms,
      double eventsPerSecond,
      boolean disturbed) {}

  @Option(
      names = "--readers",
      split = ",",
      defaultValue = "1,1000",
      description = "The numbers of readers.")
  private List<Integer> readerCounts = List.of();

  @Option(names = "--writes", description = "Lone writes that are timed.")
  private int writes = 200;

  @Option(names = "--events", description = "Events in the run under load, at most.")
  private int events = 1_000_000;

  @Option(names = "--deliveries", description = "Events times readers in that run, at most.")
  private int deliveries = 50_000_000;

  @Option(names = "--warmup", description = "Unmeasured single writes before each row.")
  private int warmup = 5000;

  @Override
  void run() throws IOException {
    var table =
        new Table(
            "Readers on",
            "Readers",
            "Lone write to its reply, median ms",
            "To the last reader, median ms",
            "99%, ms",
            "Events a second to each");
    experiment(
        Cluster.Spec.of(Library.SYNOD, nodeOptions),
        cluster -> {
          MemberJvm client = cluster.start(CLIENT);
          cluster.awaitSettled();
          Cluster.each(cluster.nodes(), host -> host.synod().ticker() != null);
          for (int readers : readerCounts) {
            for (MemberJvm node : List.of(cluster.followers().get(0), client)) {
              String name = node.id() == CLIENT ? "A client" : "A follower";
              Result result = output.record(measure(cluster, name, node, readers));
              table.row(
                  table.flag(name, result.disturbed()),
                  (long) readers,
                  result.replyMs(),
                  result.medianMs(),
                  result.p99Ms(),
                  result.eventsPerSecond());
            }
          }
        });
    table.print();
  }

  private Result measure(Cluster cluster, String name, MemberJvm node, int readers)
      throws Exception {
    MemberJvm leader = cluster.leader();
    int count = Math.min(events, deliveries / readers);
    pass(leader, node, readers, count, IN_FLIGHT, 0);
    pass(leader, node, readers, warmup, 1, 0);

    var meter = new CpuMeter(cluster.nodes());
    Pass lone = pass(leader, node, readers, writes, 1, PAUSE_MILLIS);
    List<Long> delays = lone.sortedDelays();
    double seconds = pass(leader, node, readers, count, IN_FLIGHT, 0).seconds();
    return new Result(
        name,
        readers,
        lone.replyMicros() / 1e3,
        delays.get(delays.size() / 2) / 1e3,
        delays.get(delays.size() * 99 / 100) / 1e3,
        count / seconds,
        meter.read().disturbed());
  }

  /** Its seconds run from the first write until every reader has had the last event. */
  private record Pass(List<Long> sortedDelays, long replyMicros, double seconds) {}

  private static Pass pass(
      MemberJvm leader, MemberJvm node, int readers, int count, int inFlight, int pauseMillis)
      throws Exception {
    int sampleEvery = pauseMillis > 0 ? 1 : count;
    node.call(host -> host.synod().ticker().watch(readers, count, sampleEvery));
    Driver.pause(0.5);
    Ticker.Writing writing =
        leader.call(host -> host.synod().ticker().write(count, inFlight, pauseMillis));
    Ticker.Reading reading = node.call(host -> host.synod().ticker().awaitReaders());
    return new Pass(
        reading.delaysMicros().stream().sorted().toList(),
        writing.medianReplyMicros(),
        (reading.endMicros() - writing.beganMicros()) / 1e6);
  }
}
