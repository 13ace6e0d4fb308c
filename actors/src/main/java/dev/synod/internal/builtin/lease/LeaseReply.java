package dev.synod.internal.builtin.lease;

import dev.synod.internal.Encoded;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What the {@link LeaseMachine} answers. */
public sealed interface LeaseReply extends Encoded {

  /**
   * The reply to any command.
   *
   * @param opened changes if the session has expired and been opened anew
   * @param token {@link LeaseMachine#NO_TOKEN} unless a lease was granted
   * @param overtaken a later request came first, so this one acquired nothing
   */
  record Receipt(long opened, long token, boolean overtaken) implements LeaseReply {}

  /** In the order of their names. */
  record Holdings(List<Holding> leases) implements LeaseReply {}

  /**
   * A lease that is held.
   *
   * @param token {@link LeaseMachine#NO_TOKEN} if the holder is not recorded
   * @param renewal grows for as long as the holder lives and reaches the voters
   */
  record Holding(
      String name, long token, long renewal, long timeoutNanos, Optional<Holder> holder) {}

  /**
   * Where some members of a Pekko Cluster stand.
   *
   * @param present those that hold their member's lease, and are not evicted
   * @param evicted those that can get no lease any more
   * @param gone those of the evicted that hold none either, and so run no singleton or shard
   */
  record Standings(Map<String, Presence> present, List<String> evicted, List<String> gone)
      implements LeaseReply {}

  /**
   * A member's own lease.
   *
   * @param unheard the members that it says it cannot reach
   */
  record Presence(long token, long renewal, List<String> unheard) {}
}
