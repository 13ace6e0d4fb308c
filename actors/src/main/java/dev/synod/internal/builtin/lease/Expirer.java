package dev.synod.internal.builtin.lease;

import dev.synod.internal.builtin.lease.KeeperInput.ExpiryDue;
import dev.synod.internal.builtin.lease.KeeperInput.Renewals;
import dev.synod.internal.builtin.lease.LeaseCommand.Expire;
import dev.synod.internal.builtin.lease.LeaseMachine.StoredSession;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Times every session on this voter's clock, and proposes, while this voter leads, to expire those
 * that have gone silent. Part of the {@link LeaseKeeper}.
 *
 * <p>Each timeout starts when this voter first sees a renewal, which is after its holder sent it.
 * So a new leader has no need to wait again. Safety does not rest on there being one leader: an
 * {@link Expire} is void after a later renewal.
 */
final class Expirer {
  private static final Duration PROPOSAL_TIMEOUT = Duration.ofSeconds(1);

  /** How often it looks while a session is in danger, since an election sends it no message. */
  private static final Duration CLOSE_WATCH = Duration.ofMillis(50);

  /** Ω waits up to five times suspect-after, and the election follows. */
  private static final int LONGEST_ELECTION = 7;

  /**
   * The times at which a renewal calls for action.
   *
   * @param endangered from then on, a slow election would cost a live holder its lease
   */
  private record Watch(long renewal, long endangered, long expires, long nextProposal) {}

  private final LeaseKeeper keeper;
  private final Map<Long, Watch> watches = new TreeMap<>();
  private String voter = "";

  Expirer(LeaseKeeper keeper) {
    this.keeper = keeper;
  }

  void uponRenewals(Renewals renewals) {
    voter = renewals.voter();
    watches.keySet().retainAll(renewals.sessions().keySet());
    renewals.sessions().forEach(this::watch);
    uponExpiryDue();
  }

  private void watch(long id, StoredSession session) {
    Watch watch = watches.get(id);
    if (watch == null || watch.renewal() != session.renewal()) {
      long expires = keeper.now() + session.timeoutNanos();
      long election = keeper.context.tuning().suspectAfter().toNanos() * LONGEST_ELECTION;
      long endangered = expires - Math.min(election, session.timeoutNanos() / 5 * 3);
      watches.put(id, new Watch(session.renewal(), endangered, expires, expires));
    }
  }

  void uponExpiryDue() {
    long now = keeper.now();
    if (keeper.machine.leader().equals(Optional.of(voter))) {
      watches.replaceAll(
          (id, watch) -> now - watch.nextProposal() >= 0 ? expire(id, watch) : watch);
    }
    // Not beyond the expiry: where the network is truly slow, Ω must be free to wait for it.
    if (watches.values().stream()
        .anyMatch(watch -> now - watch.endangered() >= 0 && now - watch.expires() < 0)) {
      keeper.hurryElection.run();
    }
    watches.values().stream()
        .mapToLong(watch -> watch.endangered() - now)
        .min()
        .ifPresent(wait -> keeper.after(Math.max(wait, CLOSE_WATCH.toNanos()), new ExpiryDue()));
  }

  private Watch expire(long id, Watch watch) {
    keeper.machine.ask(new Expire(id, watch.renewal()), PROPOSAL_TIMEOUT);
    return new Watch(
        watch.renewal(),
        watch.endangered(),
        watch.expires(),
        keeper.now() + PROPOSAL_TIMEOUT.toNanos());
  }
}
