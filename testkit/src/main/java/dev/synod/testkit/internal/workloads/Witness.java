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
    var given = new Requests.Given(context.version(), context.now(), context.lastOffset());
    C command = effects.begin(number, given, state);
    var requests = new Requests<C>(effects.cluster, given);
    Applied<S, R> applied;
    try {
      applied = machine.apply(state, command, requests);
    } catch (RuntimeException | AssertionError e) {
      effects.applied(
          at, machine, number, new Requests<>(effects.cluster, given), Values.THREW, state);
      passOn(number, requests, context);
      throw e;
    } catch (Error e) {
      effects.failed(at, number, given);
      passOn(number, requests, context);
      throw e;
    }
    effects.applied(at, machine, number, requests, applied.reply(), applied.state());
    passOn(number, requests, context);
    return applied;
  }

  /** Also for a command that throws, since it is Synod that must drop them. */
  private void passOn(int number, Requests<C> requests, MachineContext<String> context) {
    try {
      for (int index = 0; index < requests.all().size(); index++) {
        Requests.Request request = requests.all().get(index);
        if (request instanceof Requests.Emit emit) {
          context.emit(effects.cluster.codec.decode(emit.event()));
        } else if (request instanceof Requests.Schedule asked) {
          Timeline.Timer timer = effects.timeline.timerOf(number, index, asked);
          context.schedule(
              timer.key(),
              timer.delay(),
              timer.number() + " ".repeat(timer.command().bytes().size()));
        } else {
          context.cancel(((Requests.Cancel) request).key());
        }
      }
    } catch (IllegalArgumentException | IllegalStateException e) {
      effects.cluster.violate(
          "Synod refuses an event or a timer. %s", String.valueOf(e.getMessage()));
    }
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
