package dev.synod.testkit.internal.workloads;

/** A workload whose machine may need an operator, who restarts nodes. */
public interface Supervised extends Workload {
  /** The faults begin. */
  void beginStorm();

  /** The faults have ended, and all nodes are up. */
  void beginCalm();

  /** Once this has said yes, no more nodes are restarted. */
  boolean settle();
}
