package dev.synod.internal.protocol;

import dev.synod.paxos.Message;
import dev.synod.paxos.ProcessId;

/**
 * Hands a batch to a replica, which gets it decided or confirmed, and answers the caller.
 *
 * @param replyTo the caller's address, or {@link #LOCAL}
 * @param resent whether the batch may have been applied already
 */
public record Submit(ProcessId sender, String replyTo, Batch batch, boolean resent)
    implements Message {
  /** The address of whatever is on the same node. */
  public static final String LOCAL = "";
}
