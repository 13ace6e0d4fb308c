package dev.synod.internal.builtin.lease;

import dev.synod.internal.Encoded;
import dev.synod.internal.PersistentMap;
import dev.synod.internal.builtin.lease.LeaseCommand.Acquire;
import dev.synod.internal.builtin.lease.LeaseCommand.Complain;
import dev.synod.internal.builtin.lease.LeaseCommand.End;
import dev.synod.internal.builtin.lease.LeaseCommand.Evict;
import dev.synod.internal.builtin.lease.LeaseCommand.Expire;
import dev.synod.internal.builtin.lease.LeaseCommand.Find;
import dev.synod.internal.builtin.lease.LeaseCommand.Inspect;
import dev.synod.internal.builtin.lease.LeaseCommand.Page;
import dev.synod.internal.builtin.lease.LeaseCommand.Release;
import dev.synod.internal.builtin.lease.LeaseCommand.Renew;
import dev.synod.internal.builtin.lease.LeaseCommand.Withdraw;
import dev.synod.internal.builtin.lease.LeaseReply.Holding;
import dev.synod.internal.builtin.lease.LeaseReply.Holdings;
import dev.synod.internal.builtin.lease.LeaseReply.Receipt;
import dev.synod.machine.Applied;
import dev.synod.machine.MachineContext;
import dev.synod.machine.StateMachine;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * Who holds which lease. A lease lives as long as its holder's session, so one renewal serves any
 * number of them. The machine reads no clock: time enters only as an {@link Expire}.
 */
public final class LeaseMachine
    implements StateMachine<LeaseMachine.Table, LeaseCommand, LeaseReply> {

  /**
   * Immutable, so the sessions can be sent to the {@link Expirer}.
   *
   * @param renewals numbers the renewals of all sessions
   * @param lastToken one counter for all names, so that a free lease needs no entry
   * @param evicted the members of Pekko Clusters that were evicted last, oldest first
   */
  public record Table(
      long renewals,
      long lastToken,
      Map<Long, StoredSession> sessions,
      Map<String, Grant> grants,
      List<String> evicted)
      implements Encoded {
    Table withGrants(Map<String, Grant> changed) {
      return new Table(renewals, lastToken, sessions, changed, evicted);
    }

    StoredSession sessionOf(Grant grant) {
      return Objects.requireNonNull(sessions.get(grant.session()));
    }
  }

  /**
   * A session, as the voters know it.
   *
   * @param opened the number of its first renewal
   * @param renewal the number of its latest
   * @param sequence the highest of its requests so far
   */
  public record StoredSession(long opened, long renewal, long sequence, long timeoutNanos) {}

  /**
   * A lease that is held, and the request that took it.
   *
   * @param token kept only with a holder. A snapshot of format 1 has neither, and must equal the
   *     state that its log leads to.
   * @param unheard for a member's own lease, the members that it cannot reach
   */
  public record Grant(
      long session,
      long owner,
      long sequence,
      long token,
      Optional<Holder> holder,
      List<String> unheard) {}

  public static final long NO_TOKEN = 0;

  /** A page ends once it has this many characters. */
  private static final int PAGE_CHARS = 32 * 1024;

  private static final int CHARS_BESIDE_A_NAME = 256;

  private static final Receipt DONE = new Receipt(0, NO_TOKEN, false);

  @Override
  public Table emptyState() {
    return new Table(0, NO_TOKEN, Map.of(), Map.of(), List.of());
  }

  @Override
  public Applied<Table, LeaseReply> apply(Table table, LeaseCommand command) {
    Applied<Table, Receipt> changed = change(table, command);
    return Applied.of(changed.state(), changed.reply());
  }

  /** This machine emits nothing, so its offset is 0 until a restore from a backup makes it jump. */
  @Override
  public Applied<Table, LeaseReply> apply(
      Table table, LeaseCommand command, MachineContext<LeaseCommand> context) {
    long floor = context.lastOffset();
    return apply(
        floor <= table.lastToken()
            ? table
            : new Table(table.renewals(), floor, table.sessions(), table.grants(), table.evicted()),
        command);
  }

  @Override
  public LeaseReply query(Table table, LeaseCommand query) {
    if (query instanceof Find find) {
      Grant grant = table.grants().get(find.name());
      return new Holdings(grant == null ? List.of() : List.of(holding(table, find.name(), grant)));
    }
    return query instanceof Page page
        ? page(table, page)
        : Evictions.standings(table, ((Inspect) query).members());
  }

  private static Applied<Table, Receipt> change(Table table, LeaseCommand command) {
    if (command instanceof Complain complain) {
      return Applied.of(Evictions.complain(table, complain), DONE);
    }
    if (command instanceof Evict evict) {
      return Applied.of(Evictions.evict(table, evict), DONE);
    }
    if (command instanceof Withdraw withdraw) {
      return Applied.of(Evictions.withdraw(table, withdraw), DONE);
    }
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
        new Table(renewal, table.lastToken(), sessions, table.grants(), table.evicted()),
        new Receipt(opened, NO_TOKEN, sequence > renew.sequence()));
  }

  private static Applied<Table, Receipt> acquire(Table table, Acquire acquire) {
    Renew request = acquire.renew();
    Applied<Table, Receipt> renewed = renew(table, request);
    Grant held = table.grants().get(acquire.name());
    boolean available =
        held == null || (held.owner() == acquire.owner() && held.sequence() < request.sequence());
    // What overtook it may be the release that was meant to undo it.
    if (!available || renewed.reply().overtaken() || Evictions.bars(table, acquire)) {
      return renewed;
    }
    long token = table.lastToken() + 1;
    var grant =
        new Grant(
            request.session(),
            acquire.owner(),
            request.sequence(),
            acquire.holder().isPresent() ? token : NO_TOKEN,
            acquire.holder(),
            List.of());
    var grants = PersistentMap.copyOf(table.grants()).with(acquire.name(), grant);
    return Applied.of(
        new Table(
            renewed.state().renewals(), token, renewed.state().sessions(), grants, table.evicted()),
        new Receipt(renewed.reply().opened(), token, false));
  }

  private static Applied<Table, Receipt> release(Table table, Release release) {
    var grants = PersistentMap.copyOf(table.grants());
    Grant held = grants.get(release.name());
    if (held != null && held.owner() == release.owner() && held.sequence() <= release.upTo()) {
      grants = grants.without(release.name());
    }
    return renew(table.withGrants(grants), release.renew());
  }

  private static Applied<Table, Receipt> end(Table table, long session) {
    var grants = PersistentMap.copyOf(table.grants());
    for (Map.Entry<String, Grant> grant : table.grants().entrySet()) {
      if (grant.getValue().session() == session) {
        grants = grants.without(grant.getKey());
      }
    }
    var sessions = PersistentMap.copyOf(table.sessions()).without(session);
    return Applied.of(
        new Table(table.renewals(), table.lastToken(), sessions, grants, table.evicted()), DONE);
  }

  private static Holdings page(Table table, Page page) {
    var leases = new ArrayList<Holding>();
    int chars = 0;
    for (Map.Entry<String, Grant> grant : PersistentMap.copyOf(table.grants()).entrySet()) {
      String name = grant.getKey();
      if (chars >= PAGE_CHARS) {
        break;
      }
      if (page.after().map(after -> name.compareTo(after) > 0).orElse(true)) {
        leases.add(holding(table, name, grant.getValue()));
        chars += name.length() + CHARS_BESIDE_A_NAME;
      }
    }
    return new Holdings(leases);
  }

  private static Holding holding(Table table, String name, Grant grant) {
    StoredSession session = table.sessionOf(grant);
    return new Holding(
        name, grant.token(), session.renewal(), session.timeoutNanos(), grant.holder());
  }
}
