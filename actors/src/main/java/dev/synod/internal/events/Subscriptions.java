package dev.synod.internal.events;

import dev.synod.internal.Tuning;
import dev.synod.paxos.ProcessId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Gets blocks from other voters: one subscription for each offset, however many readers wait there.
 * It prefers the leader, which applies a slot first. So followers need not hear of decisions any
 * sooner for the sake of their readers.
 */
final class Subscriptions {
  /** With the size of a block, this bounds what is under way to this node. */
  private static final int MOST = 8;

  /** A voter is given up once it has been silent for so many times {@code retransmit-after}. */
  private static final int REPEATS = 4;

  /** It waits at least this fraction of the time for which no voter has answered. */
  private static final int BACK_OFF_DIVISOR = 8;

  /** For so many progress intervals it waits for a voter that may still have the events. */
  private static final int PATIENCE_INTERVALS = 5;

  private final MachineEvents events;
  private final FeedHost host;
  private final Tuning tuning;
  private final long patience;
  private final NavigableMap<Long, Subscription> open = new TreeMap<>();
  private final Map<ProcessId, Long> avoidedUntil = new HashMap<>();

  /** Which follower comes first. One that is cut off cannot tell that there are newer events. */
  private int turn;

  Subscriptions(MachineEvents events) {
    this.events = events;
    host = events.host;
    tuning = events.tuning;
    patience = PATIENCE_INTERVALS * tuning.progressInterval().toNanos();
  }

  /** {@code wanted} has the longest wait first. The readers that are furthest ahead never queue. */
  void keep(Set<Long> wanted) {
    open.keySet().retainAll(wanted);
    if (wanted.isEmpty()) {
      return;
    }
    long now = host.now();
    for (long after : wanted) {
      if (open.size() < MOST - 1) {
        open.computeIfAbsent(after, unused -> new Subscription(after, now));
      }
    }
    long highest = Collections.max(wanted);
    if (open.size() >= MOST && !open.containsKey(highest)) {
      open.pollLastEntry();
    }
    open.computeIfAbsent(highest, unused -> new Subscription(highest, now));
  }

  /**
   * Sends what is due, and returns when more will be. Those below {@code head} get less at once.
   */
  Duration send(long head) {
    long now = host.now();
    long wait = tuning.progressInterval().toNanos();
    avoidedUntil.values().removeIf(until -> now - until >= 0);
    for (Subscription subscription : open.values()) {
      boolean due = now - subscription.dueAt >= 0;
      if (due && subscription.voter != null) {
        reconsider(subscription, subscription.voter, now);
      }
      ProcessId best = bestFor(subscription);
      boolean moves = best != null && !best.equals(subscription.voter);
      if (best != null && (due || (moves && !avoidedUntil.containsKey(best)))) {
        int maxBytes = subscription.after < head ? Block.FULL_BYTES : tuning.maxCommandBytes();
        host.send(
            best,
            new EventMessage.Subscribe(
                host.self(),
                host.address(),
                subscription.after,
                maxBytes,
                subscription.voter != null));
        subscription.asked(best, now);
        long backOff =
            Math.min(
                (now - subscription.silentSince) / BACK_OFF_DIVISOR,
                tuning.progressInterval().toNanos() / 2);
        subscription.dueAt = now + Math.max(backOff, tuning.retransmitAfter().toNanos());
      } else if (due) {
        subscription.dueAt = now + tuning.progressInterval().toNanos();
      }
      wait = Math.min(wait, subscription.dueAt - now);
    }
    return Duration.ofNanos(wait);
  }

  private void reconsider(Subscription subscription, ProcessId voter, long now) {
    if (subscription.answered) {
      turn++;
    } else if (now - subscription.askedSince >= REPEATS * tuning.retransmitAfter().toNanos()) {
      turn++;
      avoidedUntil.put(voter, now + 2 * tuning.progressInterval().toNanos());
    }
  }

  /** If it avoids them all, the one that it would try again first. */
  private @Nullable ProcessId bestFor(Subscription subscription) {
    var voters = new ArrayList<>(host.others());
    Collections.rotate(voters, turn);
    ProcessId leader = host.leader();
    if (voters.remove(leader)) {
      voters.add(0, leader);
    }
    voters.removeAll(subscription.dropped.keySet());
    return voters.stream()
        .filter(voter -> !avoidedUntil.containsKey(voter))
        .findFirst()
        .or(() -> voters.stream().min(Comparator.comparing(avoidedUntil::get)))
        .orElse(null);
  }

  /** Returns a block, if this answer completes one. */
  @Nullable Block hear(EventMessage answer) {
    Subscription subscription = open.get(answer.after());
    if (subscription == null) {
      return null;
    }
    long now = host.now();
    boolean asked = answer.sender().equals(subscription.voter);
    if (answer instanceof EventMessage.Piece piece) {
      avoidedUntil.remove(answer.sender());
      subscription.answered = true;
      subscription.dueAt = now + tuning.retransmitAfter().toNanos();
      return subscription.add(piece);
    }
    if (answer instanceof EventMessage.Dropped dropped) {
      subscription.droppedBy(answer.sender(), dropped.retainedAfter(), now);
      subscription.dueAt = asked ? now : subscription.dueAt;
    } else if (asked) {
      subscription.answered = true;
      subscription.dueAt = now + tuning.progressInterval().toNanos() / 2;
      if (answer instanceof EventMessage.Refused) {
        avoidedUntil.put(answer.sender(), subscription.dueAt);
      } else {
        avoidedUntil.remove(answer.sender());
      }
    }
    return null;
  }

  /**
   * The offsets after which there is nothing to be had, each with the lowest that would do. All
   * voters have said so, or one has and the rest have long said nothing better.
   */
  Map<Long, Long> expired(EventBuffer.@Nullable Range own) {
    var expired = new TreeMap<Long, Long>();
    for (Subscription subscription : open.values()) {
      Map<ProcessId, Long> dropped = subscription.dropped;
      if (own != null && subscription.after < own.after()) {
        subscription.droppedBy(host.self(), own.after(), host.now());
      }
      if (dropped.isEmpty()) {
        continue;
      }
      boolean byAll =
          dropped.keySet().containsAll(host.others())
              && (events.replica() == null || dropped.containsKey(host.self()));
      if (byAll || host.now() - subscription.droppedSince > patience) {
        expired.put(subscription.after, Collections.min(dropped.values()));
      }
    }
    return expired;
  }
}
