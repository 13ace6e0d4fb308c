package dev.synod.internal.events;

import dev.synod.paxos.Message;
import dev.synod.paxos.ProcessId;
import org.apache.pekko.util.ByteString;

/** What the feeds of one machine tell each other. Each is about the events above one offset. */
public sealed interface EventMessage extends Message, FeedInput {
  long after();

  /**
   * Asks a voter for one block, to be sent as soon as there is one. Any node may ask.
   *
   * @param repeated whether the sender wants to hear at once that the voter is there
   */
  record Subscribe(ProcessId sender, String replyTo, long after, int maxBytes, boolean repeated)
      implements EventMessage {}

  /**
   * A block of {@code count} events, or a piece of one that is too large for a message.
   *
   * @param checksum of the whole. Another voter, or this one later, may send other bytes.
   */
  record Piece(
      ProcessId sender, long after, int count, int checksum, int size, int from, ByteString bytes)
      implements EventMessage {}

  /** The voter has the events up to {@code last}, and will send the one that was asked for. */
  record Subscribed(ProcessId sender, long after, long last) implements EventMessage {}

  /** The voter keeps only the events above {@code retainedAfter}. */
  record Dropped(ProcessId sender, long after, long retainedAfter) implements EventMessage {}

  /** The voter has no replica that serves. */
  record Refused(ProcessId sender, long after) implements EventMessage {}
}
