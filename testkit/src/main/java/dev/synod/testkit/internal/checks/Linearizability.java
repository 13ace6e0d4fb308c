package dev.synod.testkit.internal.checks;

import dev.synod.machine.Applied;
import dev.synod.testkit.internal.checks.History.Outcome;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Searches for one order of a history's calls that respects real time and in which the model gives
 * every reply that the callers saw. This is Wing and Gong's search, with Lowe's cache.
 */
public final class Linearizability<S, C, R> {
  /** How many placed calls make up for one guess that a call of unknown outcome took effect. */
  private static final int GUESS_COST = 4;

  /**
   * A deterministic machine. Replies are compared with {@code equals}. So are states, but only to
   * save work.
   *
   * @param copy returns a state that {@code apply} may change; the identity for immutable states
   */
  public record Model<S, C, R>(
      Supplier<S> emptyState,
      BiFunction<S, C, Applied<S, R>> apply,
      BiFunction<S, C, R> query,
      UnaryOperator<S> copy) {}

  public sealed interface Verdict {}

  record Linearizable() implements Verdict {}

  public record Violation(String explanation) implements Verdict {}

  /** The search is exponential at worst. This one reached its limit, and proves nothing. */
  public record Undecided() implements Verdict {}

  /** Which answered calls have been placed in the order, and the state that results. */
  private record Position<S>(BitSet answered, S state) {}

  /** A position, with the calls of unknown outcome that were used to reach it. */
  private record Prefix<S>(Position<S> position, BitSet unknown, int rank) {}

  private final Model<S, C, R> model;
  private final List<History<C, R>.Call> answered;
  private final List<History<C, R>.Call> unknown;
  private final Map<Position<S>, List<BitSet>> reached = new HashMap<>();
  private final PriorityQueue<Prefix<S>> frontier =
      new PriorityQueue<>(Comparator.comparingInt(Prefix::rank));
  private long tries;

  private Linearizability(Model<S, C, R> model, History<C, R> history) {
    this.model = model;
    answered = history.calls().stream().filter(call -> call.outcome() == Outcome.OK).toList();
    unknown =
        history.calls().stream()
            .filter(call -> call.outcome() == Outcome.UNKNOWN && !call.isQuery)
            .toList();
  }

  /** Gives up after about {@code limit} calls to the model, which also bounds its memory. */
  public static <S, C, R> Verdict check(Model<S, C, R> model, History<C, R> history, long limit) {
    return new Linearizability<>(model, history).search(limit);
  }

  private Verdict search(long limit) {
    var furthest = new Position<>(new BitSet(), model.emptyState().get());
    reach(furthest, new BitSet(), 0);
    while (!frontier.isEmpty()) {
      Prefix<S> prefix = frontier.remove();
      int placed = prefix.position().answered().cardinality();
      if (placed == answered.size()) {
        return new Linearizable();
      }
      if (tries > limit) {
        return new Undecided();
      }
      if (placed > furthest.answered().cardinality()) {
        furthest = prefix.position();
      }
      extend(prefix);
    }
    return violation(furthest);
  }

  private void extend(Prefix<S> prefix) {
    Position<S> from = prefix.position();
    List<Integer> candidates = candidates(from.answered());
    for (int index : candidates) {
      var call = answered.get(index);
      if (call.isQuery && after(from.state(), call) != null) {
        // A query changes nothing, so no order is lost by placing it as early as it fits.
        place(prefix, index, from.state());
        return;
      }
    }
    int horizon = Integer.MAX_VALUE;
    for (int index : candidates) {
      var call = answered.get(index);
      horizon = Math.min(horizon, call.ended());
      S next = call.isQuery ? null : after(from.state(), call);
      if (next != null) {
        place(prefix, index, next);
      }
    }
    for (int index = 0; index < unknown.size() && unknown.get(index).began < horizon; index++) {
      S next = prefix.unknown().get(index) ? null : after(from.state(), unknown.get(index));
      if (next != null) {
        reach(
            new Position<>(from.answered(), next),
            with(prefix.unknown(), index),
            prefix.rank() + GUESS_COST);
      }
    }
  }

  private void place(Prefix<S> prefix, int index, S next) {
    var position = new Position<>(with(prefix.position().answered(), index), next);
    reach(position, prefix.unknown(), prefix.rank() - 1);
  }

  /** A prefix is dropped if another got to the same position and left more unknown calls unused. */
  private void reach(Position<S> position, BitSet used, int rank) {
    List<BitSet> ways = reached.computeIfAbsent(position, key -> new ArrayList<>(1));
    if (ways.stream().noneMatch(way -> way.stream().allMatch(used::get))) {
      ways.add(used);
      frontier.add(new Prefix<>(position, used, rank));
    }
  }

  /** The unplaced calls that began before any unplaced call ended. */
  private List<Integer> candidates(BitSet placed) {
    List<Integer> candidates = new ArrayList<>();
    int horizon = Integer.MAX_VALUE;
    for (int index = placed.nextClearBit(0);
        index < answered.size() && answered.get(index).began < horizon;
        index = placed.nextClearBit(index + 1)) {
      candidates.add(index);
      horizon = Math.min(horizon, answered.get(index).ended());
    }
    return candidates;
  }

  /** The state after a call, or null if the model throws or does not give the call's reply. */
  private @Nullable S after(S state, History<C, R>.Call call) {
    tries++;
    S copy = call.isQuery ? state : model.copy().apply(state);
    try {
      Applied<S, R> applied =
          call.isQuery
              ? Applied.of(state, model.query().apply(state, call.command))
              : model.apply().apply(copy, call.command);
      boolean fits =
          call.outcome() == Outcome.UNKNOWN || Objects.deepEquals(applied.reply(), call.reply());
      return fits ? applied.state() : null;
    } catch (RuntimeException refusedInThisState) {
      return null;
    }
  }

  private Violation violation(Position<S> furthest) {
    var text = new StringBuilder();
    text.append(
        "The best order explains %d of %d replies and ends in state %s. None of these can follow:"
            .formatted(furthest.answered().cardinality(), answered.size(), furthest.state()));
    candidates(furthest.answered()).forEach(index -> text.append("\n  " + answered.get(index)));
    return new Violation(text.toString());
  }

  private static BitSet with(BitSet set, int index) {
    var larger = (BitSet) set.clone();
    larger.set(index);
    return larger;
  }
}
