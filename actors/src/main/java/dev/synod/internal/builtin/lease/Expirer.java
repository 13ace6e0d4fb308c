package dev.synod.internal.builtin.lease;

import dev.synod.internal.builtin.lease.KeeperInput.ExpiryDue;
import dev.synod.internal.builtin.lease.KeeperInput.Renewals;
import dev.synod.internal.builtin.lease.LeaseCommand.Expire;
import dev.synod.internal.builtin.lease.LeaseMachine.StoredSession;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Proposes, while this voter leads, to expire the sessions that have gone silent. Part of the
 * {@link LeaseKeeper}.
 *
 * <p>Each timeout starts when this leader first sees a renewal, which is after its holder sent it.
 * Nothing about time is stored or handed over, so a new leader waits a whole timeout again. Safety
 * does not rest on there being one leader: an {@link Expire} is void after a later renewal.
 */
final class Expirer {
  private static final Duration PROPOSAL_TIMEOUT = Duration.ofSeconds(1);

  private record Watch(long renewal, long due) {}

  private final LeaseKeeper keeper;
  private final Map<Long, Watch> watches = new HashMap<>();
  private Renewals latest = new Renewals("", Map.of());

  Expirer(LeaseKeeper keeper) {
    this.keeper = keeper;
  }

  void uponRenewals(Renewals renewals) {
    latest = renewals;
    lookLater();
  }

  void uponExpiryDue() {
    boolean leads = keeper.machine.leader().equals(Optional.of(latest.voter()));
    Map<Long, StoredSession> watched = leads ? latest.sessions() : Map.of();
    watches.keySet().retainAll(watched.keySet());
    watched.forEach(this::watch);
    lookLater();
  }

  private void lookLater() {
    if (!latest.sessions().isEmpty()) {
      keeper.within(keeper.context.tuning().heartbeatInterval(), new ExpiryDue());
    }
  }

  private void watch(long id, StoredSession session) {
    long now = keeper.now();
    Watch watch = watches.get(id);
    if (watch == null || watch.renewal() != session.renewal()) {
      watches.put(id, new Watch(session.renewal(), now + session.timeoutNanos()));
    } else if (now - watch.due() >= 0) {
      watches.put(id, new Watch(session.renewal(), now + PROPOSAL_TIMEOUT.toNanos()));
      keeper.machine.ask(new Expire(id, session.renewal()), PROPOSAL_TIMEOUT);
    }
  }
}
