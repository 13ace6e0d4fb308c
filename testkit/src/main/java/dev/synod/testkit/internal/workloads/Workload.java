package dev.synod.testkit.internal.workloads;

import dev.synod.testkit.internal.cluster.SimulatedNode;
import java.util.function.BooleanSupplier;

/** An application's use of a simulated cluster, and what it may expect in return. */
public interface Workload {
  /** Makes one call, or does nothing, at this node. */
  void act(SimulatedNode.Running at);

  /** The faults have ended. Calls until one succeeds at this node, and then says so. */
  BooleanSupplier demandProgress(SimulatedNode.Running at);

  /** Checks the whole history. */
  void finish();
}
