package dev.synod.internal.builtin.lease;

import dev.synod.internal.Encoded;
import dev.synod.internal.PersistentMap;
import dev.synod.internal.builtin.lease.LeaseCommand.Acquire;
import dev.synod.internal.builtin.lease.LeaseCommand.End;
import dev.synod.internal.builtin.lease.LeaseCommand.Expire;
import dev.synod.internal.builtin.lease.LeaseCommand.Release;
import dev.synod.internal.builtin.lease.LeaseCommand.Renew;
import dev.synod.machine.Applied;
import dev.synod.machine.StateMachine;
import java.util.Map;

/**
 * Who holds which lease. A lease lives as long as its holder's session, so one renewal serves any
 * number of them. The machine reads no clock: time enters only as an {@link Expire}.
 */
public final class LeaseMachine
    implements StateMachine<LeaseMachine.Table, LeaseCommand, LeaseMachine.Receipt> {

  /**
   * Immutable, so the sessions can be sent to the {@link Expirer}.
   *
   * @param renewals numbers the renewals of all sessions
   * @param lastToken one counter for all names, so that a free lease needs no entry
   */
  public record Table(
      long renewals, long lastToken, Map<Long, StoredSession> sessions, Map<String, Grant> grants)
      implements Encoded {}

  /**
   * A session, as the voters know it.
   *
   * @param opened the number of its first renewal
   * @param renewal the number of its latest
   * @param sequence the highest of its requests so far
   */
  public record StoredSession(long opened, long renewal, long sequence, long timeoutNanos) {}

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
    return new Table(0, NO_TOKEN, Map.of(), Map.of());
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
      StoredSession session = table.sessions().get(expire.session());
      boolean isLatest = session != null && session.renewal() == expire.renewal();
      return isLatest ? end(table, expire.session()) : Applied.of(table, DONE);
    }
    return command instanceof End end ? end(table, end.session()) : renew(table, (Renew) command);
  }

  private static Applied<Table, Receipt> renew(Table table, Renew renew) {
    long renewal = table.renewals() + 1;
    StoredSession before = table.sessions().get(renew.session());
    long opened = before == null ? renewal : before.opened();
    long sequence = Math.max(renew.sequence(), before == null ? 0 : before.sequence());
    var renewed = new StoredSession(opened, renewal, sequence, renew.timeoutNanos());
    var sessions = PersistentMap.copyOf(table.sessions()).with(renew.session(), renewed);
    return Applied.of(
        new Table(renewal, table.lastToken(), sessions, table.grants()),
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
    var grant = new Grant(request.session(), acquire.owner(), request.sequence());
    var grants = PersistentMap.copyOf(table.grants()).with(acquire.name(), grant);
    return Applied.of(
        new Table(renewed.state().renewals(), token, renewed.state().sessions(), grants),
        new Receipt(renewed.reply().opened(), token, false));
  }

  private static Applied<Table, Receipt> release(Table table, Release release) {
    var grants = PersistentMap.copyOf(table.grants());
    Grant held = grants.get(release.name());
    if (held != null && held.owner() == release.owner() && held.sequence() <= release.upTo()) {
      grants = grants.without(release.name());
    }
    return renew(
        new Table(table.renewals(), table.lastToken(), table.sessions(), grants), release.renew());
  }

  private static Applied<Table, Receipt> end(Table table, long session) {
    var grants = PersistentMap.copyOf(table.grants());
    for (Map.Entry<String, Grant> grant : table.grants().entrySet()) {
      if (grant.getValue().session() == session) {
        grants = grants.without(grant.getKey());
      }
    }
    var sessions = PersistentMap.copyOf(table.sessions()).without(session);
    return Applied.of(new Table(table.renewals(), table.lastToken(), sessions, grants), DONE);
  }
}
