package dev.synod.internal.replica;

import dev.synod.internal.Encoded;
import dev.synod.internal.audit.AuditState;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Outcome;
import dev.synod.internal.protocol.Payload;
import dev.synod.internal.timers.AgreedTime;
import java.util.List;
import java.util.Optional;
import org.apache.pekko.util.ByteString;

/**
 * All that a replica must remember: the machine's state, and what makes commands apply once.
 *
 * @param requests filled only in format 1, which had no {@code requestTable}
 * @param audit absent in format 1
 * @param thrown the hash of which commands have thrown since the last check
 * @param effects absent in format 1
 */
public record MachineImage(
    Payload state,
    Batch.Limits limits,
    long sessionsOpened,
    List<SessionImage> sessions,
    List<RequestImage> requests,
    Optional<RequestsImage> requestTable,
    Optional<AuditState> audit,
    long thrown,
    Optional<EffectsImage> effects)
    implements Encoded {

  /** {@code applied} is the sequence number of the session's last batch. */
  public record SessionImage(long caller, long number, long applied) {}

  /**
   * The machine's {@link Effects}. If {@code lastOffset} is raised, offsets go on from there, and
   * the events before count as expired.
   *
   * @param parts how many records of timers and events lie between the image and the state
   */
  public record EffectsImage(
      AgreedTime time,
      long lastOffset,
      long timersScheduled,
      long hash,
      int parts,
      boolean jumpDue) {
    static final EffectsImage NONE = new EffectsImage(AgreedTime.NONE, 0, 0, 0, 0, false);
  }

  public record RequestImage(String id, Outcome.Portable outcome) {}

  /** A {@link RequestTable}. Replicas at one slot agree on all of it but the replies. */
  public record RequestsImage(
      long first,
      ByteString fingerprints,
      int countLimit,
      long expiredBefore,
      int kept,
      List<String> fullVoters,
      List<ReplyRun> replies) {}

  /** The replies to the ids numbered from {@code first} on. */
  public record ReplyRun(long first, List<Outcome.Portable> replies) {}
}
