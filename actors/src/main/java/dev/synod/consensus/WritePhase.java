package dev.synod.consensus;

import dev.synod.consensus.EpochMessage.Accept;
import dev.synod.consensus.EpochMessage.Decided;
import dev.synod.consensus.EpochMessage.Poll;
import dev.synod.consensus.EpochMessage.Vouch;
import dev.synod.consensus.EpochMessage.Write;
import dev.synod.core.Configuration;
import dev.synod.core.ProcessId;
import dev.synod.core.Value;
import dev.synod.link.Topic;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The leader's clauses for WRITE, ACCEPT and DECIDED in Algorithm 5.9, and the poll for queries.
 */
final class WritePhase {
  private static final Topic POLL = Topic.of("POLL");

  /** {@code accepted} is a set, because a stubborn link repeats each ACCEPT. */
  private record Proposal(Value value, boolean urgent, Set<ProcessId> accepted) {}

  private record Round(long number, long slot, Set<ProcessId> vouched) {}

  private final Wiring wiring;
  private final Configuration configuration;
  private final long ets;
  private final Map<ProcessId, FollowerWindow> windows = new LinkedHashMap<>();
  private final NavigableMap<Long, Proposal> undecided = new TreeMap<>();
  private final long recovered;
  private long written;
  private long chosen;
  private long announced;
  private boolean wroteStopMarker;
  private @Nullable Round round;

  /** Starts by writing {@code found} in the slots that follow {@code decided}. */
  WritePhase(
      Wiring wiring, Configuration configuration, long ets, long decided, List<Value> found) {
    this.wiring = wiring;
    this.configuration = configuration;
    this.ets = ets;
    written = decided;
    chosen = decided;
    for (ProcessId voter : configuration.voters()) {
      // The leader has nobody to ask for a slot that was held back and then chosen without it.
      long limit = voter.equals(wiring.self()) ? Long.MAX_VALUE : wiring.tuning().windowBytes();
      windows.put(voter, new FollowerWindow(limit));
    }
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

  /** Returns whether the followers are owed a DECIDED that can wait for the next WRITE. */
  boolean uponAccept(Accept accept) {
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
      urgent |= undecided.pollFirstEntry().getValue().urgent();
      wiring.links().stop(writeOf(++chosen), configuration.voters());
    }
    if (chosen > before) {
      wiring.links().sendOnce(wiring.self(), new Decided(wiring.self(), ets, chosen));
    }
    if (urgent) {
      announce();
    }
    return announced < chosen;
  }

  /** Sends DECIDED once. If it is lost, the periodic comparison of progress stands in. */
  void announce() {
    if (announced < chosen) {
      announced = chosen;
      windows.forEach(
          (voter, window) -> {
            if (!voter.equals(wiring.self()) && window.isOpen()) {
              wiring.links().sendOnce(voter, new Decided(wiring.self(), ets, chosen));
            }
          });
    }
  }

  /** Reopens a follower's window, and sends it the undecided slots that were held back. */
  void reached(ProcessId follower, long slot) {
    FollowerWindow window = windows.get(follower);
    if (window == null) {
      return;
    }
    window.reached(slot);
    for (var heldBack = undecided.higherEntry(window.lastSent());
        heldBack != null && window.isOpen();
        heldBack = undecided.higherEntry(window.lastSent())) {
      window.sent(heldBack.getKey(), heldBack.getValue().value());
      send(List.of(follower), heldBack.getKey(), heldBack.getValue().value());
    }
  }

  void uponConfirm(long number) {
    // Past a stop marker, other voters may be deciding slots that these know nothing of.
    if (!wroteStopMarker) {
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
    undecided.put(++written, new Proposal(value, urgent, new HashSet<>()));
    var recipients = new ArrayList<ProcessId>(windows.size());
    windows.forEach(
        (voter, window) -> {
          if (window.isOpen()) {
            window.sent(written, value);
            recipients.add(voter);
          }
        });
    send(recipients, written, value);
    announced = chosen;
  }

  /** The leader is among the recipients, so it counts itself only once it has stored the value. */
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
