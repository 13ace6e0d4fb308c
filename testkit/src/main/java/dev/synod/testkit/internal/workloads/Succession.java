package dev.synod.testkit.internal.workloads;

import dev.synod.machine.Applied;
import dev.synod.machine.StateMachine;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Checks that a new class does all that the old one did, while the old version is in force. */
final class Succession<S, C, R> {
  private record Result<S>(
      S state, Object reply, List<String> requests, @Nullable Throwable thrown) {
    @Override
    public String toString() {
      return thrown == null
          ? "state "
              + state
              + " and reply "
              + reply
              + (requests.isEmpty() ? "" : " with " + requests)
          : thrown.toString();
    }
  }

  private final SimulatedCluster cluster;
  private final Values values;
  private final StateMachine<S, C, R> old;
  private final StateMachine<S, C, R> next;

  Succession(SimulatedCluster cluster, StateMachine<S, C, R> old, StateMachine<S, C, R> next) {
    this.cluster = cluster;
    this.old = old;
    this.next = next;
    values = new Values(cluster.codec);
    if (next.version() < old.version()) {
      cluster.violate(
          "The new class has version %d, below the old one's %d", next.version(), old.version());
    } else if (!values.agree(next, old.emptyState(), next.emptyState())) {
      cluster.violate(
          "The new class changes the empty state from %s to %s. Convert the state in upgrade instead.",
          old.emptyState(), next.emptyState());
    }
  }

  void checkCommand(S state, C command, Requests.Given given) {
    compare(
        state,
        command,
        (machine, copy) -> {
          var requests = new Requests<C>(cluster, given);
          Applied<S, R> applied = machine.apply(copy, values.copy(command), requests);
          return new Result<>(applied.state(), applied.reply(), requests.summary(), null);
        });
  }

  void checkQuery(S state, C query) {
    compare(
        state,
        query,
        (machine, copy) ->
            new Result<>(
                copy,
                Objects.requireNonNull(machine.query(copy, values.copy(query))),
                List.of(),
                null));
  }

  private void compare(S state, C input, BiFunction<StateMachine<S, C, R>, S, Result<S>> step) {
    Result<S> before = run(old, state, step);
    Result<S> after = run(next, state, step);
    if (before.thrown() == null && after.thrown() != null) {
      cluster.violate(
          "The new class cannot take the old version's data: %s in state %s led to %s",
          input, state, after);
    } else if (!before.reply().equals(after.reply())
        || !before.requests().equals(after.requests())
        || !values.agree(next, before.state(), after.state())) {
      cluster.violate(
          "The new class changes what version %d does: %s in state %s led to %s, and now leads to %s. %s",
          old.version(),
          input,
          state,
          before,
          after,
          next.version() == old.version()
              ? "Raise version(), and keep the old behaviour for the old version."
              : "Keep the old behaviour while context.version() is the old one.");
    }
  }

  private Result<S> run(
      StateMachine<S, C, R> machine,
      S state,
      BiFunction<StateMachine<S, C, R>, S, Result<S>> step) {
    S copy = values.copy(state);
    try {
      return step.apply(machine, copy);
    } catch (RuntimeException | Error e) {
      return new Result<>(state, Values.THREW, List.of(), e);
    }
  }
}
