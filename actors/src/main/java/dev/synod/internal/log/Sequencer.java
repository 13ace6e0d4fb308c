package dev.synod.internal.log;

import dev.synod.internal.Tuning;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.replication.Replicator;
import dev.synod.paxos.Configuration;
import dev.synod.paxos.Epoch;
import dev.synod.paxos.LoggedLeaderDrivenConsensus.Propose;
import dev.synod.paxos.ProcessId;
import dev.synod.paxos.Value;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;

/** Orders batches: the leader packs them into values and proposes each, and others forward them. */
final class Sequencer {
  private record Waiting(Batch batch, boolean forwarded) {}

  private final ProcessId self;
  private final Tuning tuning;
  private final OrderedLog.Neighbours neighbours;
  private final Deque<Waiting> waiting = new ArrayDeque<>();
  private final NavigableMap<Long, List<Batch.Id>> proposed = new TreeMap<>();

  /** All that is waiting or proposed, so that a repeat takes no second slot. */
  private final Set<Batch.Id> known = new HashSet<>();

  private Epoch epoch = Epoch.INITIAL;
  private @Nullable Configuration nextConfiguration;
  private long waitingBytes;
  private boolean leading;
  private boolean hasProposed;
  private long chosen;
  private long nextSlot;

  Sequencer(ProcessId self, Tuning tuning, OrderedLog.Neighbours neighbours) {
    this.self = self;
    this.tuning = tuning;
    this.neighbours = neighbours;
  }

  ProcessId leader() {
    return epoch.leader();
  }

  long waitingBytes() {
    return waitingBytes;
  }

  void append(Batch batch) {
    if (leader().equals(self)) {
      enqueue(batch, false);
    } else {
      neighbours.link().send(leader(), new Forward(self, batch));
    }
  }

  /** Excess is dropped: its caller will send it again. */
  void enqueue(Batch batch, boolean forwarded) {
    if (waitingBytes < tuning.windowBytes() && known.add(batch.id())) {
      waiting.add(new Waiting(batch, forwarded));
      waitingBytes += batch.bytes().size();
      proposeWaiting();
    }
  }

  void uponNewLeader(Epoch latest) {
    epoch = latest;
    leading = false;
    while (!leader().equals(self) && !waiting.isEmpty()) {
      known.remove(removeWaiting().batch().id());
    }
  }

  void uponLeading(long ets, long firstFreeSlot) {
    if (ets == epoch.timestamp()) {
      leading = true;
      hasProposed = false;
      // Consensus still holds the proposals of an earlier epoch, and makes them again.
      nextSlot = Math.max(firstFreeSlot, (proposed.isEmpty() ? chosen : proposed.lastKey()) + 1);
      proposeWaiting();
      proposeStopMarker();
    }
  }

  void uponChangeTo(Configuration next) {
    if (!next.equals(nextConfiguration)) {
      nextConfiguration = next;
      proposeStopMarker();
    }
  }

  private void proposeStopMarker() {
    if (leading && nextConfiguration != null && !nextConfiguration.owns(epoch.timestamp())) {
      propose(Value.stopMarker(nextConfiguration), List.of(), true);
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
      propose(Value.of(commands, neighbours.clock().getAsLong()), batches, awaitedElsewhere);
    }
  }

  private void propose(Value offered, List<Batch.Id> batches, boolean urgent) {
    Value value = hasProposed ? offered : offered.openingEpoch();
    hasProposed = true;
    proposed.put(nextSlot, batches);
    if (urgent) {
      neighbours.replicator().tell(new Replicator.Urgent(nextSlot));
    }
    neighbours.consensus().tell(new Propose(nextSlot++, value));
  }

  private Waiting removeWaiting() {
    Waiting first = waiting.removeFirst();
    waitingBytes -= first.batch().bytes().size();
    return first;
  }
}
