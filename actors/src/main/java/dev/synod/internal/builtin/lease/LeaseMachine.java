package dev.synod.internal.builtin.lease;

import dev.synod.internal.Encoded;
import dev.synod.internal.builtin.lease.LeaseCommand.Acquire;
import dev.synod.internal.builtin.lease.LeaseCommand.End;
import dev.synod.internal.builtin.lease.LeaseCommand.Expire;
import dev.synod.internal.builtin.lease.LeaseCommand.Release;
import dev.synod.internal.builtin.lease.LeaseCommand.Renew;
import dev.synod.machine.Applied;
import dev.synod.machine.StateMachine;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Who holds which lease. A lease lives as long as its holder's session, so one renewal serves any
 * number of them. The machine reads no clock: time enters only as an {@link Expire}.
 */
public final class LeaseMachine
    implements StateMachine<LeaseMachine.Table, LeaseCommand, LeaseMachine.Receipt> {

  /**
   * The maps are changed in place, and other threads read the sessions.
   *
   * @param renewals numbers the renewals of all sessions
   * @param lastToken one counter for all names, so that a free lease needs no entry
   */
  public record Table(
      long renewals,
      long lastToken,
      ConcurrentHashMap<Long, Tenant> sessions,
      Map<String, Grant> grants)
      implements Encoded {}

  /**
   * A session.
   *
   * @param opened the number of its first renewal
   * @param renewal the number of its latest
   * @param sequence the highest of its requests so far
   */
  public record Tenant(long opened, long renewal, long sequence, long timeoutNanos) {}

  /** A lease that is held, and the request that took it. */
  public record Grant(long session, long owner, long sequence) {}

  /**
   * The reply to any command.
   *
   * @param opened changes if the session has expired and been opened anew
   * @param token {@link #NO_TOKEN} unless a lease was granted
   * @param overtaken a later request came first, so this one acquired nothing
   */
  public record Receipt(long opened, long token, boolean overtaken) implements Encoded {}

  static final long NO_TOKEN = 0;

  private static final Receipt DONE = new Receipt(0, NO_TOKEN, false);

  @Override
  public Table emptyState() {
    return new Table(0, NO_TOKEN, new ConcurrentHashMap<>(), new HashMap<>());
  }

  @Override
  public Applied<Table, Receipt> apply(Table table, LeaseCommand command) {
    if (command instanceof Acquire acquire) {
      return acquire(table, acquire);
    }
    if (command instanceof Release release) {
      return release(table, release);
    }
    if (command instanceof Expire expire) {
      Tenant tenant = table.sessions().get(expire.session());
      boolean isLatest = tenant != null && tenant.renewal() == expire.renewal();
      return isLatest ? end(table, expire.session()) : Applied.of(table, DONE);
    }
    return command instanceof End end ? end(table, end.session()) : renew(table, (Renew) command);
  }

  private static Applied<Table, Receipt> renew(Table table, Renew renew) {
    long renewal = table.renewals() + 1;
    Tenant before = table.sessions().get(renew.session());
    long opened = before == null ? renewal : before.opened();
    long sequence = Math.max(renew.sequence(), before == null ? 0 : before.sequence());
    table
        .sessions()
        .put(renew.session(), new Tenant(opened, renewal, sequence, renew.timeoutNanos()));
    return Applied.of(
        new Table(renewal, table.lastToken(), table.sessions(), table.grants()),
        new Receipt(opened, NO_TOKEN, sequence > renew.sequence()));
  }

  private static Applied<Table, Receipt> acquire(Table table, Acquire acquire) {
    Renew request = acquire.renew();
    Applied<Table, Receipt> renewed = renew(table, request);
    Grant held = table.grants().get(acquire.name());
    boolean available =
        held == null || (held.owner() == acquire.owner() && held.sequence() < request.sequence());
    // What overtook it may be the release that was meant to undo it.
    if (!available || renewed.reply().overtaken()) {
      return renewed;
    }
    long token = table.lastToken() + 1;
    table
        .grants()
        .put(acquire.name(), new Grant(request.session(), acquire.owner(), request.sequence()));
    return Applied.of(
        new Table(renewed.state().renewals(), token, table.sessions(), table.grants()),
        new Receipt(renewed.reply().opened(), token, false));
  }

  private static Applied<Table, Receipt> release(Table table, Release release) {
    Grant held = table.grants().get(release.name());
    if (held != null && held.owner() == release.owner() && held.sequence() <= release.upTo()) {
      table.grants().remove(release.name());
    }
    return renew(table, release.renew());
  }

  private static Applied<Table, Receipt> end(Table table, long session) {
    table.sessions().remove(session);
    table.grants().values().removeIf(grant -> grant.session() == session);
    return Applied.of(table, DONE);
  }
}
