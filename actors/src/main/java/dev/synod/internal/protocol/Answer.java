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

  /**
   * Part of a reply that is too large for one message.
   *
   * @param edition differs between serializations of a reply, whose pieces must not be mixed
   * @param size of the whole reply
   */
  record Piece(
      ProcessId sender,
      long caller,
      long sequence,
      int index,
      long edition,
      int size,
      int offset,
      Payload part)
      implements Answer {}

  /** The replica holds the batch's replies, and sends no more of them until a {@link Fetch}. */
  record Paused(ProcessId sender, long caller, long sequence) implements Answer {}

  /** The queries from index {@code first} on were not evaluated, and belong in a later batch. */
  record Postponed(ProcessId sender, long caller, long sequence, int first) implements Answer {}

  /** The batch was applied, but this replica has dropped its replies, or skipped it. */
  record Skipped(ProcessId sender, long caller, long sequence) implements Answer {}

  /** The session has been forgotten, and none of its batches will be applied any more. */
  record Expired(ProcessId sender, long caller) implements Answer {}

  /** This voter has no working replica, or no room for replies. */
  record Declined(ProcessId sender, long caller, String reason) implements Answer {
    public Declined {
      reason = Reasons.portable(reason);
    }
  }
}
