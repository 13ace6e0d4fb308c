package dev.synod.internal.replica;

import dev.synod.internal.Encoded;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Outcome;
import dev.synod.internal.protocol.Payload;
import java.util.List;

/** All that a replica must remember: the machine's state, and what makes commands apply once. */
public record MachineImage(
    Payload state,
    Batch.Limits limits,
    long sessionsOpened,
    List<SessionImage> sessions,
    List<RequestImage> requests)
    implements Encoded {

  /** {@code applied} is the sequence number of the session's last batch. */
  public record SessionImage(long caller, long number, long applied) {}

  public record RequestImage(String id, Outcome.Portable outcome) {}
}
