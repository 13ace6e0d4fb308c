package dev.synod.paxos;

import dev.synod.paxos.EpochMessage.Read;
import dev.synod.paxos.EpochMessage.State;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The leader's clauses for READ and STATE in Algorithm 5.9. One read serves all slots. */
final class ReadPhase {
  private static final Topic READ = Topic.of("READ");

  private final Wiring wiring;
  private final Configuration configuration;
  private final long ets;

  /** The page still awaited from each process. */
  private final Map<ProcessId, Long> awaited = new HashMap<>();

  /** The slot up to which each process left its entries out. */
  private final Map<ProcessId, Long> omitted = new HashMap<>();

  private final NavigableMap<Long, AcceptedValue> highest = new TreeMap<>();
  private final NavigableMap<Long, Value> tmpval = new TreeMap<>();

  ReadPhase(Wiring wiring, Configuration configuration, long ets, long decided) {
    this.wiring = wiring;
    this.configuration = configuration;
    this.ets = ets;
    read(configuration.voters(), decided + 1);
  }

  void uponPropose(long slot, Value value) {
    tmpval.putIfAbsent(slot, value);
  }

  void uponState(State state) {
    if (!awaited.remove(state.sender(), state.from())) {
      return;
    }
    omitted.merge(state.sender(), state.decided(), Math::max);
    for (AcceptedValue entry : state.entries()) {
      highest.merge(entry.slot(), entry, (a, b) -> b.valts() > a.valts() ? b : a);
    }
    if (state.more()) {
      read(List.of(state.sender()), state.entries().get(state.entries().size() - 1).slot() + 1);
    } else {
      wiring.links().stop(READ, List.of(state.sender()));
    }
  }

  /** #(states) > N/2, where a state counts once it is whole and hides nothing from the leader. */
  boolean hasMajority(long decided) {
    return configuration.isMajority(
        voter ->
            !awaited.containsKey(voter) && omitted.getOrDefault(voter, Long.MAX_VALUE) <= decided);
  }

  /**
   * What to write in the slots that follow {@code decided}, up to the last one found or proposed.
   */
  List<Value> valuesAbove(long decided) {
    var values = new ArrayList<Value>();
    for (long slot = decided + 1;
        highest.ceilingKey(slot) != null || tmpval.ceilingKey(slot) != null;
        slot++) {
      AcceptedValue found = highest.get(slot);
      values.add(found != null ? found.val() : tmpval.getOrDefault(slot, Value.NO_OP));
    }
    return values;
  }

  void stop() {
    wiring.links().stop(READ, configuration.voters());
  }

  private void read(List<ProcessId> from, long firstSlot) {
    from.forEach(voter -> awaited.put(voter, firstSlot));
    wiring.links().broadcast(READ, from, new Read(wiring.self(), ets, firstSlot));
  }
}
