package dev.synod.replica;

import dev.synod.calls.Batch;
import dev.synod.calls.Outcome;
import dev.synod.calls.Payload;
import dev.synod.core.Encoded;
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
