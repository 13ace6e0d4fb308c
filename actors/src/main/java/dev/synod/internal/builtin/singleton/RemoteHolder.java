package dev.synod.internal.builtin.singleton;

import dev.synod.internal.builtin.lease.LeaseReply.Holding;
import java.util.function.LongSupplier;
import org.apache.pekko.actor.typed.ActorRef;
import org.jspecify.annotations.Nullable;

/** What one node knows of a singleton that runs on another. */
final class RemoteHolder {
  private final Contacts contacts;
  private final LongSupplier clock;
  private @Nullable ActorRef<Object> manager;
  private long token;
  private long renewal;
  private long trustedUntil;

  RemoteHolder(Contacts contacts, LongSupplier clock) {
    this.contacts = contacts;
    this.clock = clock;
  }

  /**
   * Takes note of a holder other than this node. A message is passed on only to a later token than
   * any that this node has had, so it cannot go round in a circle.
   */
  void see(Holding lease, String contact) {
    if (lease.token() > token) {
      token = lease.token();
      manager = contacts.resolve(contact);
    }
    if (lease.renewal() > renewal) {
      renewal = lease.renewal();
      trustedUntil = clock.getAsLong() + lease.timeoutNanos() / 5 * 2;
    }
  }

  void forget() {
    manager = null;
  }

  void supersede(long ownToken) {
    token = ownToken;
    forget();
  }

  /** A holder that has stopped renewing may be dead, so its messages had better wait. */
  @Nullable ActorRef<Object> ifAlive() {
    return clock.getAsLong() - trustedUntil < 0 ? manager : null;
  }
}
