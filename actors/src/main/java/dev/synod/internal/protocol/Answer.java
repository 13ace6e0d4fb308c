package dev.synod.internal.protocol;

import dev.synod.paxos.Message;
import dev.synod.paxos.ProcessId;
import java.util.List;

/** What a replica tells a caller. */
public sealed interface Answer extends Message {
  long caller();

  record Opened(ProcessId sender, long caller, long session) implements Answer {}

  /** The outcomes of a batch's commands, from index {@code first} on. */
  record Replies(ProcessId sender, long caller, long sequence, int first, List<Outcome> outcomes)
      implements Answer {}

  /** The batch was applied, but this replica skipped it with a snapshot and has no replies. */
  record Skipped(ProcessId sender, long caller, long sequence) implements Answer {}

  /** The session has been forgotten, and none of its batches will be applied any more. */
  record Expired(ProcessId sender, long caller) implements Answer {}

  /** This voter has no working replica. */
  record Declined(ProcessId sender, long caller, String reason) implements Answer {
    public Declined {
      reason = Reasons.portable(reason);
    }
  }
}
