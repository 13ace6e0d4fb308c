package dev.synod.internal.protocol;

import dev.synod.internal.Encoded;
import dev.synod.paxos.Message;

/**
 * A message with its destination inside a node.
 *
 * @param cluster the id of the sender's cluster
 * @param group the group that the message is for, or {@link #NODE}
 */
public record Envelope(long cluster, String group, Message message) implements Encoded {
  /** Stands for the group in a message between whole nodes. */
  public static final String NODE = "";
}
