package dev.synod.internal.replica;

import dev.synod.internal.log.ReplicaReport;
import java.time.Duration;

/** What the audit has its replica do. */
interface AuditActions {
  /** Takes a snapshot as soon as the audit allows one. */
  void takeSnapshot();

  /** Stores the present state apart, before anything changes it. */
  void keepEvidence();

  /**
   * Checks that the present state would read back, and reports it if not. Returns false if it must
   * be put off.
   */
  boolean checkReadsBack();

  /** Has {@link Audit#uponTick} called once after this time, unless a call is due already. */
  void tickAfter(Duration delay);

  void tellLog(ReplicaReport report);
}
