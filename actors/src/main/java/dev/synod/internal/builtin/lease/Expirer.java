package dev.synod.internal.builtin.lease;

import dev.synod.internal.builtin.lease.LeaseCommand.Expire;
import dev.synod.internal.builtin.lease.LeaseMachine.Table;
import dev.synod.internal.builtin.lease.LeaseMachine.Tenant;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;

/**
 * Proposes, while this voter leads, to expire the sessions that have gone silent.
 *
 * <p>Each timeout starts when this leader first sees a renewal, which is after its holder sent it.
 * Nothing about time is stored or handed over, so a new leader waits a whole timeout again. Safety
 * does not rest on there being one leader: an {@link Expire} is void after a later renewal.
 */
final class Expirer {
  private static final Duration PROPOSAL_TIMEOUT = Duration.ofSeconds(1);

  private record Watch(long renewal, long due) {}

  private final Leases node;
  private final BooleanSupplier leads;
  private final AtomicBoolean looking = new AtomicBoolean();
  private final Map<Long, Watch> watches = new HashMap<>();
  private volatile Map<Long, Tenant> sessions = Map.of();

  Expirer(Leases node, BooleanSupplier leads) {
    this.node = node;
    this.leads = leads;
  }

  void observe(Table table) {
    sessions = table.sessions();
    lookLater();
  }

  private void lookLater() {
    if (!sessions.isEmpty() && !node.isClosed() && looking.compareAndSet(false, true)) {
      node.alarms.after(node.context.tuning().heartbeatInterval().toNanos(), this::look);
    }
  }

  private synchronized void look() {
    Map<Long, Tenant> watched = leads.getAsBoolean() ? sessions : Map.of();
    watches.keySet().retainAll(watched.keySet());
    watched.forEach(this::watch);
    looking.set(false);
    lookLater();
  }

  private void watch(long session, Tenant tenant) {
    // Read after the renewal was, so that a pause cannot start its timeout early.
    long now = node.now();
    Watch watch = watches.get(session);
    if (watch == null || watch.renewal() != tenant.renewal()) {
      watches.put(session, new Watch(tenant.renewal(), now + tenant.timeoutNanos()));
    } else if (now - watch.due() >= 0) {
      watches.put(session, new Watch(tenant.renewal(), now + PROPOSAL_TIMEOUT.toNanos()));
      node.machine.ask(new Expire(session, tenant.renewal()), PROPOSAL_TIMEOUT);
    }
  }
}
