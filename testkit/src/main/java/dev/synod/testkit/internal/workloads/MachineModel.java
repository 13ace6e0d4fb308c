package dev.synod.testkit.internal.workloads;

import dev.synod.machine.Applied;
import dev.synod.machine.AtOffset;
import dev.synod.machine.StateMachine;
import dev.synod.testkit.internal.checks.Linearizability;
import java.time.Instant;

/** The subject as one sequential machine, for which the upgrade is one more command. */
final class MachineModel<S, C, R> {
  static final Object UPGRADE =
      new Object() {
        @Override
        public String toString() {
          return "the upgrade";
        }
      };

  /**
   * A command, a timer's or a query, as the history holds it.
   *
   * @param atOffset whether the reply comes with the offset of the last event
   */
  record Input(int number, Object value, boolean atOffset) {
    @Override
    public String toString() {
      return value.toString();
    }
  }

  record Versioned<S>(S state, int version, long lastOffset) {}

  private final StateMachine<S, C, R> machine;
  private final int firstVersion;
  private final Values values;
  private final Effects<S, C, R> effects;

  /** The new class stands for both, since {@link Succession} holds it to the old behaviour. */
  MachineModel(Subject<S, C, R> subject, Effects<S, C, R> effects) {
    this.effects = effects;
    values = new Values(effects.cluster.codec);
    firstVersion = subject.machine().get().version();
    machine = subject.successor().map(Subject.Successor::machine).orElse(subject.machine()).get();
  }

  Linearizability.Model<Versioned<S>, Object, Object> model() {
    return new Linearizability.Model<>(
        () -> new Versioned<>(machine.emptyState(), firstVersion, 0),
        this::apply,
        this::query,
        now -> new Versioned<>(values.copy(now.state()), now.version(), now.lastOffset()));
  }

  @SuppressWarnings("unchecked") // All else in the history is the subject's.
  private Applied<Versioned<S>, Object> apply(Versioned<S> now, Object command) {
    if (command.equals(UPGRADE)) {
      S upgraded = machine.upgrade(now.state(), now.version());
      return Applied.of(new Versioned<>(upgraded, machine.version(), now.lastOffset()), UPGRADE);
    }
    // An Error may leave the state half changed, and Synod then builds it again.
    S state = effects.anyError() ? values.copy(now.state()) : now.state();
    var input = (Input) command;
    Effects.Effect effect = effects.of(input.number());
    Instant time = effect == null ? Instant.EPOCH : effect.given().now();
    var requests =
        new Requests<C>(effects.cluster, new Requests.Given(now.version(), time, now.lastOffset()));
    try {
      Applied<S, R> applied = machine.apply(state, (C) input.value(), requests);
      return Applied.of(
          new Versioned<>(applied.state(), now.version(), requests.lastOffset()), applied.reply());
    } catch (RuntimeException | Error e) {
      return Applied.of(now, Values.THREW);
    }
  }

  @SuppressWarnings("unchecked")
  private Object query(Versioned<S> now, Object query) {
    var input = (Input) query;
    try {
      R reply = machine.query(now.state(), (C) input.value());
      return input.atOffset() ? new AtOffset<>(reply, now.lastOffset()) : reply;
    } catch (RuntimeException | Error e) {
      return Values.THREW;
    }
  }
}
