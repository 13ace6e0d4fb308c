package dev.synod.internal.replication;

import dev.synod.internal.Tuning;
import dev.synod.paxos.EpochMessage.Decided;
import dev.synod.paxos.EpochMessage.Write;
import dev.synod.paxos.Notice;
import dev.synod.paxos.ProcessId;
import dev.synod.paxos.Topic;
import dev.synod.paxos.Value;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;

/**
 * Who gets which WRITE and DECIDED, and when, in one epoch that this process leads. Whatever it
 * holds back is only a message delayed, so nothing here can make a decision wrong.
 *
 * <p>Under load, a small WRITE goes only to the majority that answered first last time. The others
 * get many chosen slots in one message and one sync, and everything at each {@link #announce}.
 */
final class Followers {
  /** After this many announcements without a decision, the spared followers are needed. */
  private static final int ROUNDS_WITHOUT_THE_SPARED = 5;

  /**
   * A slot that is written and not yet decided.
   *
   * @param awaited those to whom its WRITE is being repeated
   */
  private record Undecided(Value value, Set<ProcessId> awaited, Set<ProcessId> accepted) {}

  private final Outbox outbox;
  private final Tuning tuning;
  private final Runnable announceSoon;
  private final Map<ProcessId, Follower> followers = new LinkedHashMap<>();
  private final NavigableMap<Long, Undecided> undecided = new TreeMap<>();
  private Collection<ProcessId> fastest = followers.keySet();
  private Set<ProcessId> lastMajority = Set.of();
  private int undecidedRounds;
  private long chosen;

  Followers(Notice.Leading leading, Outbox outbox, Tuning tuning, Runnable announceSoon) {
    this.outbox = outbox;
    this.tuning = tuning;
    this.announceSoon = announceSoon;
    chosen = leading.decided();
    for (ProcessId voter : leading.configuration().votersExcept(outbox.self())) {
      followers.put(voter, new Follower(voter, outbox, tuning, leading.ets()));
    }
  }

  /** An urgent slot is one for whose decision another process waits. */
  void write(Write write, boolean urgent) {
    boolean toAll = urgent || write.value().weight() > tuning.maxBatchBytes() / 2;
    var slot = new Undecided(write.value(), new HashSet<>(), new HashSet<>());
    for (Follower follower : followers.values()) {
      if (toAll || fastest.contains(follower.id)) {
        sendHeldBack(follower);
        if (follower.hasRoom()) {
          send(follower, write.slot(), slot);
        } else if (follower.spared) {
          announceSoon.run();
        }
      } else {
        announceSoon.run();
      }
    }
    undecided.put(write.slot(), slot);
    // The leader's own copy cannot be lost, and needs no window: it has nobody to ask for it later.
    outbox.once(outbox.self(), write);
  }

  void accepted(ProcessId acceptor, long slot) {
    Undecided written = undecided.get(slot);
    if (written != null) {
      written.accepted().add(acceptor);
      if (written.awaited().remove(acceptor)) {
        outbox.stop(Topic.write(slot), acceptor);
      }
    }
    reached(acceptor, slot);
  }

  void decided(Decided decided, long urgentThrough) {
    boolean urgent = chosen < urgentThrough;
    outbox.once(outbox.self(), decided);
    while (chosen < decided.through()) {
      Undecided slot = Objects.requireNonNull(undecided.remove(++chosen), "an unwritten slot");
      for (Follower follower : followers.values()) {
        if (slot.awaited().contains(follower.id)) {
          outbox.stop(Topic.write(chosen), follower.id);
        }
        follower.chosen(chosen, slot.value());
      }
      fastest = slot.accepted();
      lastMajority = slot.accepted();
    }
    undecidedRounds = 0;
    if (urgent) {
      announce();
    } else {
      // The others hear of it with the next WRITE, if that comes soon.
      announceSoon.run();
    }
  }

  /** Sends everyone all that it is owed, and opens the race to be in the next majority. */
  void announce() {
    fastest = followers.keySet();
    undecidedRounds += undecided.isEmpty() ? 0 : 1;
    for (Follower follower : followers.values()) {
      follower.spared &= undecidedRounds <= ROUNDS_WITHOUT_THE_SPARED;
      if (follower.spared && !undecided.isEmpty()) {
        announceSoon.run();
      }
      sendHeldBack(follower);
      if (follower.hasRoom()) {
        follower.tellDecided(chosen);
      }
    }
  }

  /** The process holds the slots up to this one, which may reopen its window. */
  void reached(ProcessId process, long slot) {
    Follower follower = followers.get(process);
    if (follower != null) {
      boolean wasFull = !follower.hasRoom();
      follower.reached(slot);
      if (wasFull) {
        sendHeldBack(follower);
        announceSoon.run();
      }
    }
  }

  void spare(ProcessId process, boolean spared) {
    Follower follower = followers.get(process);
    if (follower != null && follower.spared != spared) {
      follower.spared = spared && !lastMajority.contains(process);
      if (follower.spared) {
        // It will never answer what it missed, and a full window would keep it out of a majority.
        follower.reached(chosen);
      }
      announceSoon.run();
    }
  }

  long chosen() {
    return chosen;
  }

  private void sendHeldBack(Follower follower) {
    follower.sendSaved();
    for (var next = undecided.higherEntry(follower.lastSent());
        next != null && follower.hasRoom();
        next = undecided.higherEntry(follower.lastSent())) {
      send(follower, next.getKey(), next.getValue());
    }
  }

  private void send(Follower follower, long number, Undecided slot) {
    slot.awaited().add(follower.id);
    follower.write(number, slot.value(), chosen);
  }
}
