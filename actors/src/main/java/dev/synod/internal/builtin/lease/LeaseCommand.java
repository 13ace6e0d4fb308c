package dev.synod.internal.builtin.lease;

import dev.synod.internal.Encoded;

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
  record Acquire(Renew renew, String name, long owner) implements LeaseCommand {}

  /** Frees a lease that this owner took with a request numbered {@code upTo} or lower. */
  record Release(Renew renew, String name, long owner, long upTo) implements LeaseCommand {}

  /** The session's own process is leaving, and frees all its leases. */
  record End(long session) implements LeaseCommand {}

  /** A voter has waited out the timeout since it saw this renewal. Void if there is a later one. */
  record Expire(long session, long renewal) implements LeaseCommand {}
}
