package dev.synod.paxos;

import dev.synod.paxos.EpochMessage.State;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The book's {@code states}, for all slots at once, and put together from pages. */
final class States {
  /** The first slot of the page that is awaited from each process. */
  private final Map<ProcessId, Long> awaited = new HashMap<>();

  /** The slot up to which each process left its values out. */
  private final Map<ProcessId, Long> omitted = new HashMap<>();

  private final NavigableMap<Long, AcceptedValue> highest = new TreeMap<>();

  void await(ProcessId process, long from) {
    awaited.put(process, from);
  }

  /** False for a page that is not awaited, such as a repeat. */
  boolean add(State page) {
    if (!awaited.remove(page.sender(), page.from())) {
      return false;
    }
    omitted.merge(page.sender(), page.decided(), Math::max);
    for (AcceptedValue value : page.values()) {
      highest.merge(value.slot(), value, (a, b) -> b.valts() > a.valts() ? b : a);
    }
    return true;
  }

  /** A state counts once it is whole, and leaves out no slot that the leader would write. */
  boolean counts(ProcessId process, long decided) {
    return !awaited.containsKey(process)
        && omitted.getOrDefault(process, Long.MAX_VALUE) <= decided;
  }

  /** The book's {@code highest(states)}, for each slot in which any process has a value. */
  NavigableMap<Long, AcceptedValue> highest() {
    return highest;
  }
}
