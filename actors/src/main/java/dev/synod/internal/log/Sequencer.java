package dev.synod.internal.log;

import dev.synod.internal.Tuning;
import dev.synod.internal.protocol.Batch;
import dev.synod.paxos.Configuration;
import dev.synod.paxos.LoggedLeaderDrivenConsensus.Propose;
import dev.synod.paxos.Value;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.util.ByteString;

/** The leader's side of Append: packs waiting batches into values, and proposes each in a slot. */
final class Sequencer {
  private record Waiting(Batch batch, boolean forwarded) {}

  private final Tuning tuning;
  private final ActorRef<Propose> consensus;
  private final Deque<Waiting> waiting = new ArrayDeque<>();
  private final NavigableMap<Long, List<Batch.Id>> proposed = new TreeMap<>();

  /** All that is waiting or proposed, so that a repeat takes no second slot. */
  private final Set<Batch.Id> known = new HashSet<>();

  private long waitingBytes;
  private boolean leading;
  private long chosen;
  private long nextSlot;

  Sequencer(Tuning tuning, ActorRef<Propose> consensus) {
    this.tuning = tuning;
    this.consensus = consensus;
  }

  /** Excess is dropped: its caller will send it again. */
  void append(Batch batch, boolean forwarded) {
    if (waitingBytes < tuning.windowBytes() && known.add(batch.id())) {
      waiting.add(new Waiting(batch, forwarded));
      waitingBytes += batch.bytes().size();
      proposeWaiting();
    }
  }

  void lead(long firstFreeSlot) {
    leading = true;
    // Consensus still holds the proposals of an earlier epoch, and makes them again.
    nextSlot = Math.max(firstFreeSlot, (proposed.isEmpty() ? chosen : proposed.lastKey()) + 1);
    proposeWaiting();
  }

  void stopLeading() {
    leading = false;
  }

  void dropWaiting() {
    while (!waiting.isEmpty()) {
      known.remove(removeWaiting().batch().id());
    }
  }

  void proposeStopMarker(Configuration next) {
    if (leading) {
      propose(Value.stopMarker(next), List.of(), true);
    }
  }

  void chosenThrough(long slot) {
    // A deposed leader learns of slots that it never proposed in. A proposal there gets no answer.
    chosen = Math.max(chosen, slot);
    nextSlot = Math.max(nextSlot, chosen + 1);
    while (!proposed.isEmpty() && proposed.firstKey() <= slot) {
      proposed.pollFirstEntry().getValue().forEach(known::remove);
    }
    proposeWaiting();
  }

  private void proposeWaiting() {
    while (leading && !waiting.isEmpty() && proposed.size() < 2 * tuning.batchesInFlight()) {
      var batches = new ArrayList<Batch.Id>();
      ByteString commands = ByteString.emptyByteString();
      boolean awaitedElsewhere = false;
      do {
        Waiting next = removeWaiting();
        batches.add(next.batch().id());
        commands = commands.concat(next.batch().bytes());
        awaitedElsewhere |= next.forwarded();
      } while (!waiting.isEmpty()
          && commands.size() + waiting.getFirst().batch().bytes().size() <= tuning.maxBatchBytes());
      propose(Value.of(commands), batches, awaitedElsewhere);
    }
  }

  private void propose(Value value, List<Batch.Id> batches, boolean urgent) {
    proposed.put(nextSlot, batches);
    consensus.tell(new Propose(nextSlot++, value, urgent));
  }

  private Waiting removeWaiting() {
    Waiting first = waiting.removeFirst();
    waitingBytes -= first.batch().bytes().size();
    return first;
  }
}
