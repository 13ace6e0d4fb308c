package dev.synod.paxos;

import dev.synod.paxos.EpochMessage.Accept;
import dev.synod.paxos.EpochMessage.Poll;
import dev.synod.paxos.EpochMessage.Vouch;
import dev.synod.paxos.EpochMessage.Write;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The leader's clauses for WRITE, ACCEPT and DECIDED in Algorithm 5.9, and the poll for queries.
 *
 * <p>Under load, a small WRITE goes only to the majority that answered first last time. The others
 * get many chosen slots in one message and one sync, and everything at each {@link #announce}.
 */
final class WritePhase {
  private static final Topic POLL = Topic.of("POLL");

  /** {@code accepted} is a set, because a stubborn link repeats each ACCEPT. */
  private record Proposal(Value value, boolean urgent, Set<ProcessId> accepted) {}

  private record Round(long number, long slot, Set<ProcessId> vouched) {}

  private final Wiring wiring;
  private final Configuration configuration;
  private final long ets;
  private final Runnable announceSoon;

  /** The leader is among them, so it counts itself only once it has stored the value. */
  private final Map<ProcessId, Follower> followers = new LinkedHashMap<>();

  private final NavigableMap<Long, Proposal> undecided = new TreeMap<>();
  private Collection<ProcessId> quorum;
  private long recovered;
  private long written;
  private long chosen;
  private boolean wroteStopMarker;
  private @Nullable Round round;

  WritePhase(Wiring wiring, Configuration configuration, long ets, Runnable announceSoon) {
    this.wiring = wiring;
    this.configuration = configuration;
    this.ets = ets;
    this.announceSoon = announceSoon;
    quorum = configuration.voters();
    quorum.forEach(voter -> followers.put(voter, new Follower(voter, wiring, ets)));
  }

  /** Writes what the read phase found, in the slots that follow {@code decided}. */
  void start(long decided, List<Value> found) {
    written = decided;
    chosen = decided;
    found.forEach(value -> write(value, true));
    recovered = written;
    wiring.notices().tell(new Notice.Leading(ets, written + 1));
    announce();
  }

  /** A slot is written once in an epoch, so any later proposal for it is dropped. */
  void uponPropose(long slot, Value value, boolean urgent) {
    while (written < slot && !wroteStopMarker) {
      write(written + 1 == slot ? value : Value.NO_OP, urgent);
    }
  }

  void uponAccept(Accept accept) {
    for (long slot : accept.slots()) {
      Proposal proposal = undecided.get(slot);
      if (proposal != null && proposal.accepted().add(accept.sender()) && !isChosen(proposal)) {
        wiring.links().stop(writeOf(slot), List.of(accept.sender()));
      }
      reached(accept.sender(), slot);
    }
    long before = chosen;
    boolean urgent = false;
    while (!undecided.isEmpty() && isChosen(undecided.firstEntry().getValue())) {
      Proposal proposal = undecided.pollFirstEntry().getValue();
      wiring.links().stop(writeOf(++chosen), configuration.voters());
      followers.values().forEach(follower -> follower.chosen(chosen, proposal.value()));
      quorum = proposal.accepted();
      urgent |= proposal.urgent();
    }
    if (urgent) {
      announce();
    } else if (chosen > before) {
      // The others hear of it with the next WRITE, if that comes soon.
      Objects.requireNonNull(followers.get(wiring.self())).tellDecided(chosen);
      announceSoon.run();
    }
  }

  /** Sends everyone all that it is owed, and opens the race to be in the next majority. */
  void announce() {
    quorum = configuration.voters();
    for (Follower follower : followers.values()) {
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

  void uponConfirm(long number) {
    // Past a stop marker, other voters may be deciding slots that these know nothing of.
    if (!wroteStopMarker) {
      announce();
      round = new Round(number, Math.max(chosen, recovered), new HashSet<>());
      var poll = new Poll(wiring.self(), ets, number, chosen);
      wiring.links().broadcast(POLL, configuration.voters(), poll);
    }
  }

  void uponVouch(Vouch vouch) {
    Round current = round;
    if (current == null || current.number() != vouch.round()) {
      return;
    }
    current.vouched().add(vouch.sender());
    if (configuration.isMajority(current.vouched()::contains)) {
      round = null;
      wiring.links().stop(POLL, configuration.voters());
      wiring.notices().tell(new Notice.Confirmed(current.number(), current.slot()));
    }
  }

  void stop() {
    wiring.links().stop(POLL, configuration.voters());
    undecided.keySet().forEach(slot -> wiring.links().stop(writeOf(slot), configuration.voters()));
  }

  private void write(Value value, boolean urgent) {
    if (wroteStopMarker) {
      return;
    }
    wroteStopMarker = !configuration.after(value).equals(configuration);
    boolean toAll = urgent || value.weight() > wiring.tuning().maxBatchBytes() / 2;
    var recipients = new ArrayList<ProcessId>(followers.size());
    for (Follower follower : followers.values()) {
      if (toAll || quorum.contains(follower.id) || follower.id.equals(wiring.self())) {
        sendHeldBack(follower);
        if (follower.hasRoom()) {
          follower.written(written + 1, value, chosen);
          recipients.add(follower.id);
        }
      } else {
        announceSoon.run();
      }
    }
    undecided.put(++written, new Proposal(value, urgent, new HashSet<>()));
    send(recipients, written, value);
  }

  private void sendHeldBack(Follower follower) {
    follower.sendSaved();
    for (var next = undecided.higherEntry(follower.lastSent());
        next != null && follower.hasRoom();
        next = undecided.higherEntry(follower.lastSent())) {
      follower.written(next.getKey(), next.getValue().value(), chosen);
      send(List.of(follower.id), next.getKey(), next.getValue().value());
    }
  }

  private void send(List<ProcessId> to, long slot, Value value) {
    wiring.links().broadcast(writeOf(slot), to, new Write(wiring.self(), ets, slot, value, chosen));
  }

  private boolean isChosen(Proposal proposal) {
    return configuration.isMajority(proposal.accepted()::contains);
  }

  private static Topic writeOf(long slot) {
    return new Topic("WRITE", slot);
  }
}
