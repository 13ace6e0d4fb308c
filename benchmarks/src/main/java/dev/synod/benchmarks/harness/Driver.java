package dev.synod.benchmarks.harness;

import dev.synod.benchmarks.node.Operation;
import dev.synod.benchmarks.node.Sample;
import dev.synod.benchmarks.node.Task;
import dev.synod.benchmarks.node.Workload;

/** Puts load on a cluster from one node, and checks what the replicas made of it. */
public record Driver(
    Cluster cluster,
    MemberJvm from,
    Workload workload,
    Task<Operation> operation,
    boolean applies) {
  /** Far more calls than any run makes. */
  private static final long MOST_CALLS = 100_000_000_000L;

  public record Measurement(Sample sample, CpuMeter.Use cpu) {}

  public static Driver appending(Cluster cluster, MemberJvm from, Workload workload) {
    return new Driver(cluster, from, workload, host -> host.adapter()::append, true);
  }

  /** Measures one window, after unmeasured seconds that last until all nodes have joined. */
  public Measurement measure(double warmupSeconds, double seconds) throws Exception {
    long before = start();
    pause(warmupSeconds);
    cluster.awaitSettled();
    sample();
    var meter = new CpuMeter(cluster.nodes());
    pause(seconds);
    var measurement = new Measurement(sample(), meter.read());
    stop(before);
    if (measurement.sample().calls() == 0) {
      throw new IllegalStateException("No call completed in " + seconds + " s");
    }
    return measurement;
  }

  /** Makes exactly this many calls. */
  public Sample repeat(long calls) {
    long before = start(calls);
    from.call(host -> host.load().finish());
    Sample sample = sample();
    check(before, calls);
    return sample;
  }

  /** Starts the load, and returns the applied count to pass to {@link #stop}. */
  public long start() {
    return start(MOST_CALLS);
  }

  private long start(long limit) {
    long before = cluster.agreedCount();
    from.call(starting(operation, workload, limit));
    return before;
  }

  public Sample sample() {
    return from.call(host -> host.load().sample());
  }

  public void stop(long appliedBefore) {
    check(appliedBefore, from.call(host -> host.load().stop()));
  }

  public static void pause(double seconds) throws InterruptedException {
    Thread.sleep(Math.round(seconds * 1000));
  }

  private void check(long appliedBefore, long calls) {
    cluster.checkApplied(appliedBefore + (applies ? calls : 0));
  }

  /** Static, so that the task does not capture the driver. */
  private static Task<?> starting(Task<Operation> operation, Workload workload, long limit) {
    return host -> host.startLoad(operation.run(host), workload, limit);
  }
}
