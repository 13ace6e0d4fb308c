package dev.synod.benchmarks;

import dev.synod.benchmarks.harness.Cluster;
import dev.synod.benchmarks.harness.NodeOptions;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Mixin;

/** A command that runs experiments, prints what they measured, and fails if any of them did. */
abstract class Benchmark implements Callable<Integer> {
  @Mixin NodeOptions nodeOptions = new NodeOptions();
  @Mixin Output output = new Output();

  private boolean failed;

  abstract void run() throws IOException;

  @Override
  public final Integer call() throws IOException {
    run();
    return failed ? 1 : 0;
  }

  /** A failure does not keep later experiments from running. */
  final void experiment(Cluster.Spec spec, Cluster.Experiment experiment) throws IOException {
    failed |= !Cluster.run(spec, experiment);
  }
}
