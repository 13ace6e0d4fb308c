package dev.synod.testkit.internal.workloads;

import dev.synod.machine.StateMachine;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;

/**
 * A machine to simulate, with the source of its commands and of its queries, if it has any.
 *
 * @param successor what a rolling upgrade takes it to
 */
public record Subject<S, C, R>(
    Supplier<StateMachine<S, C, R>> machine,
    Function<RandomGenerator, C> commands,
    Optional<Function<RandomGenerator, C>> queries,
    Optional<Successor<S, C, R>> successor) {

  /** A new class, and the commands that are sent once it has taken over. */
  public record Successor<S, C, R>(
      Supplier<StateMachine<S, C, R>> machine, Function<RandomGenerator, C> commands) {}

  public Subject<S, C, R> withQueries(Function<RandomGenerator, C> source) {
    return new Subject<>(machine, commands, Optional.of(source), successor);
  }

  @SuppressWarnings("unchecked") // Whether the new class takes the old values is what is tested.
  public Subject<S, C, R> upgradingTo(Successor<?, C, ?> next) {
    return new Subject<>(machine, commands, queries, Optional.of((Successor<S, C, R>) next));
  }

  public Subject<S, C, R> withoutUpgrade() {
    return new Subject<>(machine, commands, queries, Optional.empty());
  }
}
