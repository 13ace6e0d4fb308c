package dev.synod.internal.replica;

import dev.synod.internal.audit.AuditRecord.Announce;
import dev.synod.internal.audit.AuditRecord.Stuck;
import dev.synod.internal.audit.AuditState;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The incarnation under which a replica speaks in the log, and whether the log lists it yet. */
final class Enrolment {
  private final ReplicaHost host;
  private final long code;
  private long incarnation;

  /** Its announcement has come back, so it has checked all that was logged before its start. */
  private boolean announced;

  /**
   * The command that it has said it never applied. It must not answer for it in this incarnation.
   */
  private @Nullable Stuck claim;

  Enrolment(ReplicaHost host, long code) {
    this.host = host;
    this.code = code;
    incarnation = newIncarnation();
  }

  long incarnation() {
    return incarnation;
  }

  boolean isAnnounced() {
    return announced;
  }

  /** Present while the log does not list this replica with this version. */
  Optional<Announce> announcement(AuditState state, int version) {
    Optional<Announce> listed = state.listed(host.self());
    return listed.filter(known -> isOwn(known) && known.version() == version).isPresent()
        ? Optional.empty()
        : Optional.of(
            new Announce(
                host.self(),
                incarnation,
                version,
                listed.map(Announce::incarnation).orElse(0L),
                code));
  }

  void notice(AuditState state) {
    announced = announced || state.listed(host.self()).filter(this::isOwn).isPresent();
  }

  void claim(@Nullable Stuck neverApplied) {
    claim = neverApplied;
  }

  /** It is about to try the command again. Unless that is skipped, it does so as a new replica. */
  void withdrawClaim(Rewinds rewinds) {
    Stuck made = claim;
    claim = null;
    if (made != null && !rewinds.isSkipped(made.position())) {
      incarnation = newIncarnation();
      announced = false;
    }
  }

  private boolean isOwn(Announce listed) {
    return listed.incarnation() == incarnation;
  }

  private long newIncarnation() {
    return host.calls().random().getAsLong() | 1;
  }
}
