package dev.synod.app;

import dev.synod.app.example.Seats.Json;
import dev.synod.cluster.Synod;
import dev.synod.machine.Applied;
import dev.synod.machine.MachineRef;
import dev.synod.machine.StateMachine;
import java.io.Serializable;
import java.time.Month;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.pekko.actor.typed.ActorSystem;

/** A machine whose state each JVM iterates in its own order, and that misbehaves on request. */
final class Unruly implements StateMachine<Unruly.State, Unruly.Command, Long> {
  static final String NAME = "-odd name";

  /** How many words the state had when this JVM last digested it. */
  static final AtomicInteger DIGESTED = new AtomicInteger();

  record State(
      Set<String> words, Map<String, Integer> lengths, Map<Month, Set<Month>> months, long stamp)
      implements Json {}

  sealed interface Command extends Json, Serializable {}

  /** Adds twenty words, and replies with the number of all. */
  record Grow() implements Command {}

  record Overflow() implements Command {}

  /** Puts the process id into the state. */
  record Stamp() implements Command {}

  record ReadStamp() implements Command {}

  /** Replies with a hash of the order in which the replica iterates. */
  record ReadOrder() implements Command {}

  static MachineRef<Command, Long> on(ActorSystem<?> system) {
    return Synod.get(system).init(NAME, new Unruly());
  }

  @Override
  public State emptyState() {
    return new State(Set.of(), Map.of(), Map.of(), 0);
  }

  @Override
  public Applied<State, Long> apply(State state, Command command) {
    if (command instanceof Overflow) {
      return apply(state, command);
    }
    if (command instanceof Stamp) {
      long pid = ProcessHandle.current().pid();
      return Applied.of(new State(state.words(), state.lengths(), state.months(), pid), pid);
    }
    var lengths = new HashMap<>(state.lengths());
    var months = new HashMap<Month, Set<Month>>();
    for (int i = 0; i < 20; i++) {
      String word = "word " + lengths.size();
      lengths.put(word, word.length());
      months.put(Month.JANUARY.plus(i), new HashSet<>(Set.of(Month.values())));
    }
    var grown = new State(Set.copyOf(lengths.keySet()), Map.copyOf(lengths), months, state.stamp());
    return Applied.of(grown, (long) lengths.size());
  }

  @Override
  public Long query(State state, Command query) {
    return query instanceof ReadStamp ? state.stamp() : state.toString().hashCode();
  }

  @Override
  public Object comparable(State state) {
    DIGESTED.set(state.words().size());
    return state;
  }
}
