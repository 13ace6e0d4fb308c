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
  private String contact = "";
  private long token;
  private long renewal;
  private long trustedUntil;

  RemoteHolder(Contacts contacts, LongSupplier clock) {
    this.contacts = contacts;
    this.clock = clock;
  }

  /**
   * Takes note of a holder other than this node. It was read after this node last ran the
   * singleton, so a message cannot go round in a circle. The latest reading counts even if its
   * numbers are lower, as they can be once a repair has given up writes.
   */
  void see(Holding lease, String holder) {
    boolean moved = manager == null || lease.token() != token || !holder.equals(contact);
    if (moved) {
      token = lease.token();
      contact = holder;
      manager = contacts.resolve(holder);
    }
    if (moved || lease.renewal() != renewal) {
      renewal = lease.renewal();
      trustedUntil = clock.getAsLong() + lease.timeoutNanos() / 5 * 2;
    }
  }

  void forget() {
    manager = null;
  }

  /** A holder that has stopped renewing may be dead, so its messages had better wait. */
  @Nullable ActorRef<Object> ifAlive() {
    return clock.getAsLong() - trustedUntil < 0 ? manager : null;
  }
}
