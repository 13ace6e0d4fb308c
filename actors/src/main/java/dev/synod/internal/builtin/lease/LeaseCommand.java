package dev.synod.internal.builtin.lease;

import dev.synod.internal.Encoded;
import java.util.List;
import java.util.Optional;

/** What the {@link LeaseMachine} applies. Each is safe however late it arrives. */
public sealed interface LeaseCommand extends Encoded {

  /**
   * Keeps a session and all its leases alive, and opens it if need be.
   *
   * @param sequence counts the requests of one process, over all its sessions
   * @param timeoutNanos how long the session outlives its latest renewal
   */
  record Renew(long session, long sequence, long timeoutNanos) implements LeaseCommand {}

  /** Takes a lease that is free, or that an earlier request of the same owner took. */
  record Acquire(Renew renew, String name, long owner, Optional<Holder> holder)
      implements LeaseCommand {}

  /** Frees a lease that this owner took with a request numbered {@code upTo} or lower. */
  record Release(Renew renew, String name, long owner, long upTo) implements LeaseCommand {}

  /** The session's own process is leaving, and frees all its leases. */
  record End(long session) implements LeaseCommand {}

  /** A voter has waited out the timeout since it saw this renewal. Void if there is a later one. */
  record Expire(long session, long renewal) implements LeaseCommand {}

  /** A member of a Pekko Cluster says which others it cannot reach, in place of what it said. */
  record Complain(String member, List<String> unheard) implements LeaseCommand {}

  /** Evicts a member that holds no lease. Void unless the one who asks is present itself. */
  record Evict(String member, String by) implements LeaseCommand {}

  /** A member evicts itself. Void unless it and another that is present cannot reach each other. */
  record Withdraw(String member) implements LeaseCommand {}

  /** A query for one lease. */
  record Find(String name) implements LeaseCommand {}

  /** A query for a page of leases. The page after the last is empty. */
  record Page(Optional<String> after) implements LeaseCommand {}

  /** A query for the standings of these members. */
  record Inspect(List<String> members) implements LeaseCommand {}
}
