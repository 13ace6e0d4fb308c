package dev.synod.internal.log;

import dev.synod.internal.log.LogMessage.AskReadSlot;
import dev.synod.internal.log.LogMessage.ReadSlot;
import dev.synod.paxos.Links;
import dev.synod.paxos.LoggedEpochConsensus.Confirm;
import dev.synod.paxos.Notice;
import dev.synod.paxos.ProcessId;
import java.util.LinkedHashSet;
import java.util.Set;
import org.apache.pekko.actor.typed.ActorRef;

/**
 * The leader's side of a query. A request is answered only by a round that began after it arrived,
 * and all that arrive during one round share the next.
 */
final class ReadSlots {
  private static final int MAX_WAITING = 4096;

  private final ProcessId self;
  private final Links links;
  private final ActorRef<Confirm> epochConsensus;
  private final Set<AskReadSlot> inRound = new LinkedHashSet<>();
  private final Set<AskReadSlot> waiting = new LinkedHashSet<>();
  private boolean leading;
  private long round;

  ReadSlots(ProcessId self, Links links, ActorRef<Confirm> epochConsensus) {
    this.self = self;
    this.links = links;
    this.epochConsensus = epochConsensus;
  }

  void uponAsk(AskReadSlot request) {
    if (waiting.size() < MAX_WAITING) {
      waiting.add(request);
      startRound();
    }
  }

  void uponConfirmed(Notice.Confirmed confirmed) {
    if (confirmed.round() == round) {
      for (AskReadSlot request : inRound) {
        links.sendOnce(request.sender(), new ReadSlot(self, request.queries(), confirmed.slot()));
      }
      inRound.clear();
      startRound();
    }
  }

  void lead() {
    leading = true;
    startRound();
  }

  /** The round under way is lost, and its callers ask again. */
  void stopLeading() {
    leading = false;
    inRound.clear();
  }

  private void startRound() {
    if (leading && inRound.isEmpty() && !waiting.isEmpty()) {
      inRound.addAll(waiting);
      waiting.clear();
      epochConsensus.tell(new Confirm(++round));
    }
  }
}
