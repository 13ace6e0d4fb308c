package dev.synod.testkit.internal.workloads;

import dev.synod.machine.Applied;
import dev.synod.machine.MachineContext;
import dev.synod.machine.StateMachine;
import dev.synod.machine.StreamingStateMachine;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import java.util.Iterator;

/**
 * The subject's machine at one replica. What travels is each call's number, padded to the size of
 * its command, so that the {@link Effects} can be compared call by call.
 */
class Witness<S, C, R> implements StateMachine<S, String, R> {
  final StateMachine<S, C, R> machine;
  private final SimulatedNode.Running at;
  private final Effects<S, C, R> effects;

  private Witness(
      StateMachine<S, C, R> machine, SimulatedNode.Running at, Effects<S, C, R> effects) {
    this.machine = machine;
    this.at = at;
    this.effects = effects;
  }

  static <S, C, R> Witness<S, C, R> of(
      StateMachine<S, C, R> machine,
      boolean streams,
      SimulatedNode.Running at,
      Effects<S, C, R> effects) {
    return streams && machine instanceof StreamingStateMachine
        ? new Streaming<>(machine, at, effects)
        : new Witness<>(machine, at, effects);
  }

  @Override
  public S emptyState() {
    return machine.emptyState();
  }

  @Override
  public Applied<S, R> apply(S state, String wireForm, MachineContext<String> context) {
    int number = Integer.parseInt(wireForm.strip());
    int version = context.version();
    C command = effects.begin(number, version, state);
    Applied<S, R> applied;
    try {
      applied = machine.apply(state, command, () -> version);
    } catch (RuntimeException | AssertionError e) {
      effects.applied(at, machine, number, version, Values.THREW, state);
      throw e;
    } catch (Error e) {
      effects.failed(at, number, version);
      throw e;
    }
    effects.applied(at, machine, number, version, applied.reply(), applied.state());
    return applied;
  }

  @Override
  public R query(S state, String wireForm) {
    return machine.query(state, effects.beginQuery(at, Integer.parseInt(wireForm.strip()), state));
  }

  @Override
  public int version() {
    return machine.version();
  }

  @Override
  public S upgrade(S state, int from) {
    S upgraded = machine.upgrade(state, from);
    effects.upgraded(at, machine, upgraded);
    return upgraded;
  }

  @Override
  public Object comparable(S state) {
    return machine.comparable(state);
  }

  private static final class Streaming<S, C, R, P> extends Witness<S, C, R>
      implements StreamingStateMachine<S, String, R, P> {
    @SuppressWarnings("unchecked") // The pieces only go back to the machine that made them.
    private final StreamingStateMachine<S, C, R, P> streaming =
        (StreamingStateMachine<S, C, R, P>) machine;

    private final SimulatedCluster cluster;

    Streaming(StateMachine<S, C, R> machine, SimulatedNode.Running at, Effects<S, C, R> effects) {
      super(machine, at, effects);
      cluster = effects.cluster;
    }

    @Override
    public Iterator<P> pieces(S state) {
      cluster.count("state streamed");
      return streaming.pieces(state);
    }

    @Override
    public S addPiece(S state, P piece) {
      return streaming.addPiece(state, piece);
    }
  }
}
