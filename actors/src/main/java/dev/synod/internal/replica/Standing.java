package dev.synod.internal.replica;

import dev.synod.internal.audit.AuditRecord.Stuck;
import dev.synod.paxos.ProcessId;
import java.util.List;

/** Whether a replica's state follows the log. If not, it reads only the audit records. */
sealed interface Standing {
  record Following() implements Standing {}

  /** It waits for the log to start over from the stored snapshot. */
  record Rewinding() implements Standing {}

  /** It cannot take a command, and its state may be half changed. */
  record Stalled(Stuck report) implements Standing {}

  /** It waits for one of these voters' snapshots, of that slot or later. */
  record Healing(List<ProcessId> sources, long slot, String why) implements Standing {}

  /** It stays out until it is restarted or repaired. */
  record Out(String why) implements Standing {}
}
