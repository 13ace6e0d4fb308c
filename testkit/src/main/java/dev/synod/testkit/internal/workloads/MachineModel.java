package dev.synod.testkit.internal.workloads;

import dev.synod.machine.Applied;
import dev.synod.machine.StateMachine;
import dev.synod.testkit.internal.checks.Linearizability;

/** The subject as one sequential machine, for which the upgrade is one more command. */
final class MachineModel<S, C, R> {
  static final Object UPGRADE =
      new Object() {
        @Override
        public String toString() {
          return "the upgrade";
        }
      };

  record Versioned<S>(S state, int version) {}

  private final StateMachine<S, C, R> machine;
  private final int firstVersion;
  private final Values values;
  private final boolean expectsErrors;

  /** The new class stands for both, since {@link Succession} holds it to the old behaviour. */
  MachineModel(Subject<S, C, R> subject, Values values, boolean expectsErrors) {
    this.values = values;
    this.expectsErrors = expectsErrors;
    firstVersion = subject.machine().get().version();
    machine = subject.successor().map(Subject.Successor::machine).orElse(subject.machine()).get();
  }

  Linearizability.Model<Versioned<S>, Object, Object> model() {
    return new Linearizability.Model<>(
        () -> new Versioned<>(machine.emptyState(), firstVersion),
        this::apply,
        this::query,
        now -> new Versioned<>(values.copy(now.state()), now.version()));
  }

  @SuppressWarnings("unchecked") // All else in the history is the subject's.
  private Applied<Versioned<S>, Object> apply(Versioned<S> now, Object command) {
    if (command.equals(UPGRADE)) {
      S upgraded = machine.upgrade(now.state(), now.version());
      return Applied.of(new Versioned<>(upgraded, machine.version()), UPGRADE);
    }
    // An Error may leave the state half changed, and Synod then builds it again.
    S state = expectsErrors ? values.copy(now.state()) : now.state();
    try {
      Applied<S, R> applied = machine.apply(state, (C) command, now::version);
      return Applied.of(new Versioned<>(applied.state(), now.version()), applied.reply());
    } catch (RuntimeException | Error e) {
      return Applied.of(now, Values.THREW);
    }
  }

  @SuppressWarnings("unchecked")
  private Object query(Versioned<S> now, Object query) {
    try {
      return machine.query(now.state(), (C) query);
    } catch (RuntimeException | Error e) {
      return Values.THREW;
    }
  }
}
