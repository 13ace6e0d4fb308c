package dev.synod.internal.replication;

import dev.synod.internal.Tuning;
import dev.synod.paxos.EpochMessage.Decided;
import dev.synod.paxos.EpochMessage.Write;
import dev.synod.paxos.LoggedEpochConsensus.Learn;
import dev.synod.paxos.ProcessId;
import dev.synod.paxos.Topic;
import dev.synod.paxos.Value;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * What the leader has sent to one other voter. The window bounds what is unanswered, so that a dead
 * or slow follower cannot fill the leader's send queue; it catches up by asking instead.
 */
final class Follower {
  private record Sent(long slot, int bytes) {}

  final ProcessId id;

  /** It is far behind, and its link is better spent on what it asks for. */
  boolean spared;

  private final Outbox outbox;
  private final Tuning tuning;
  private final long ets;
  private final Deque<Sent> unanswered = new ArrayDeque<>();
  private long unansweredBytes;
  private long lastSent;
  private long toldDecided;

  /** The slots up to {@code lastSent} that were chosen without it, to go out in one message. */
  private final List<Value> saved = new ArrayList<>();

  private long savedBytes;

  Follower(ProcessId id, Outbox outbox, Tuning tuning, long ets) {
    this.id = id;
    this.outbox = outbox;
    this.tuning = tuning;
    this.ets = ets;
  }

  boolean hasRoom() {
    return !spared && unansweredBytes < tuning.windowBytes();
  }

  long lastSent() {
    return lastSent;
  }

  /** Sends a WRITE, which carries {@code decided} along, until it is answered or decided. */
  void write(long slot, Value value, long decided) {
    count(slot, value);
    toldDecided = decided;
    outbox.repeat(Topic.write(slot), id, new Write(outbox.self(), ets, slot, value, decided));
  }

  void chosen(long slot, Value value) {
    if (slot <= lastSent || !hasRoom()) {
      return;
    }
    if (slot > lastSent + 1 || savedBytes + value.weight() > tuning.maxBatchBytes()) {
      sendSaved();
    }
    count(slot, value);
    saved.add(value);
    savedBytes += value.weight();
  }

  void sendSaved() {
    if (!saved.isEmpty()) {
      long after = lastSent - saved.size();
      tellDecided(after);
      outbox.once(id, new Learn(outbox.self(), after, List.copyOf(saved), lastSent));
      toldDecided = lastSent;
      saved.clear();
      savedBytes = 0;
    }
  }

  /** Sends DECIDED once. If it is lost, the periodic comparison of progress stands in. */
  void tellDecided(long through) {
    if (toldDecided < through) {
      toldDecided = through;
      outbox.once(id, new Decided(outbox.self(), ets, through));
    }
  }

  void reached(long slot) {
    while (!unanswered.isEmpty() && unanswered.getFirst().slot() <= slot) {
      unansweredBytes -= unanswered.removeFirst().bytes();
    }
  }

  private void count(long slot, Value value) {
    unanswered.add(new Sent(slot, value.weight()));
    unansweredBytes += value.weight();
    lastSent = slot;
  }
}
