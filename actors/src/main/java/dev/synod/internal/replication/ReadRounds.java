package dev.synod.internal.replication;

import dev.synod.internal.replication.ReadIndexMessage.AskReadIndex;
import dev.synod.internal.replication.ReadIndexMessage.ConfirmEpoch;
import dev.synod.internal.replication.ReadIndexMessage.EpochConfirmed;
import dev.synod.paxos.Notice;
import dev.synod.paxos.ProcessId;
import dev.synod.paxos.Topic;
import dev.synod.paxos.Value;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The leader's side of queries, in one epoch.
 *
 * <p>A request is answered only by a round that began after it arrived. If a majority is then still
 * in this epoch, no later one had chosen anything when the request came. So all that was chosen is
 * among what READ found and what this leader has decided since.
 */
final class ReadRounds {
  private static final Topic CONFIRM = Topic.of("CONFIRM");

  private record Round(long slot, List<AskReadIndex> requests, Set<ProcessId> confirmed) {}

  private final Notice.Leading leading;
  private final Outbox outbox;
  private long number;
  private @Nullable Round round;
  private boolean wroteStopMarker;

  ReadRounds(Notice.Leading leading, Outbox outbox) {
    this.leading = leading;
    this.outbox = outbox;
    leading.rewritten().forEach(this::written);
  }

  void written(Value value) {
    wroteStopMarker |= leading.configuration().endsWith(value);
  }

  /** Past a stop marker, other voters may be deciding slots that these know nothing of. */
  boolean canStart() {
    return round == null && !wroteStopMarker;
  }

  void start(List<AskReadIndex> requests, long chosen) {
    round = new Round(Math.max(chosen, leading.nextSlot() - 1), requests, new HashSet<>());
    var confirm = new ConfirmEpoch(outbox.self(), leading.ets(), ++number, chosen);
    others().forEach(voter -> outbox.repeat(CONFIRM, voter, confirm));
    uponConfirmed(new EpochConfirmed(outbox.self(), leading.ets(), number));
  }

  void uponConfirmed(EpochConfirmed answer) {
    Round current = round;
    if (current == null || answer.ets() != leading.ets() || answer.round() != number) {
      return;
    }
    current.confirmed().add(answer.sender());
    if (leading.configuration().isMajority(current.confirmed()::contains)) {
      round = null;
      others().forEach(voter -> outbox.stop(CONFIRM, voter));
      for (AskReadIndex request : current.requests()) {
        outbox.once(
            request.sender(), new ReadIndex(outbox.self(), request.queries(), current.slot()));
      }
    }
  }

  private List<ProcessId> others() {
    return leading.configuration().votersExcept(outbox.self());
  }
}
