package dev.synod.paxos;

import dev.synod.paxos.CatchUpMessage.Learn;
import dev.synod.paxos.EpochMessage.Decided;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * What the leader has sent to one process. The window bounds what is unanswered, so that a dead or
 * slow follower cannot fill the leader's send queue; it catches up by asking instead.
 */
final class Follower {
  private record Sent(long slot, int bytes) {}

  final ProcessId id;
  private final Wiring wiring;
  private final long ets;
  private final Deque<Sent> unanswered = new ArrayDeque<>();
  private long unansweredBytes;
  private long lastSent;
  private long toldDecided;

  /** The slots up to {@code lastSent} that were chosen without it, to go out in one message. */
  private final List<Value> saved = new ArrayList<>();

  private long savedBytes;

  Follower(ProcessId id, Wiring wiring, long ets) {
    this.id = id;
    this.wiring = wiring;
    this.ets = ets;
  }

  boolean hasRoom() {
    // The leader has nobody to ask for a slot that was held back and then chosen without it.
    return unansweredBytes < wiring.tuning().windowBytes() || id.equals(wiring.self());
  }

  long lastSent() {
    return lastSent;
  }

  /** Notes a WRITE, which carries {@code decided} along. */
  void written(long slot, Value value, long decided) {
    count(slot, value);
    toldDecided = decided;
  }

  void chosen(long slot, Value value) {
    if (slot <= lastSent || !hasRoom()) {
      return;
    }
    if (slot > lastSent + 1 || savedBytes + value.weight() > wiring.tuning().maxBatchBytes()) {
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
      wiring.links().sendOnce(id, new Learn(wiring.self(), after, List.copyOf(saved), lastSent));
      toldDecided = lastSent;
      saved.clear();
      savedBytes = 0;
    }
  }

  /** Sends DECIDED once. If it is lost, the periodic comparison of progress stands in. */
  void tellDecided(long through) {
    if (toldDecided < through) {
      toldDecided = through;
      wiring.links().sendOnce(id, new Decided(wiring.self(), ets, through));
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
