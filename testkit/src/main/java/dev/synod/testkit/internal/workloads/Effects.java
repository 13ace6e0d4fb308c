package dev.synod.testkit.internal.workloads;

import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Payload;
import dev.synod.machine.StateMachine;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What each call, and the upgrade, did at the first replica. Every other must do the same. */
final class Effects<S, C, R> {
  /** The number that the upgrade goes by. */
  static final int UPGRADE = -1;

  /** The state is absent after an Error, which may have left it half changed. */
  record Effect(
      long slot,
      Requests.Given given,
      Object reply,
      List<String> requests,
      Optional<Payload> state) {}

  /** The calls that the replicas take. */
  interface Calls<C> {
    C commandOf(int number);

    /** Whether the call was made for the old class, which must then be able to take it. */
    boolean isOld(int number);

    void tookEffect(int number);
  }

  final SimulatedCluster cluster;
  final Timeline timeline;
  private final Values values;
  private final Calls<C> calls;
  private final int oldVersion;
  private final Optional<Succession<S, C, R>> succession;
  private final Map<Integer, Effect> effects = new HashMap<>();
  private boolean anyError;

  Effects(SimulatedCluster cluster, Subject<S, C, R> subject, Calls<C> calls) {
    this.cluster = cluster;
    this.calls = calls;
    timeline = new Timeline(cluster);
    values = new Values(cluster.codec);
    StateMachine<S, C, R> old = subject.machine().get();
    oldVersion = old.version();
    succession =
        subject.successor().map(next -> new Succession<>(cluster, old, next.machine().get()));
  }

  @Nullable Effect of(int number) {
    return effects.get(number);
  }

  boolean anyError() {
    return anyError;
  }

  /** Returns the command, for a replica that is about to apply it. */
  C begin(int number, Requests.Given given, S state) {
    C command = calls.commandOf(number);
    if (given.version() == oldVersion && calls.isOld(number) && !effects.containsKey(number)) {
      succession.ifPresent(check -> check.checkCommand(state, command, given));
    }
    return values.copy(command);
  }

  C beginQuery(SimulatedNode.Running at, int number, S state) {
    C query = calls.commandOf(number);
    if (at.home.isAlive() && !effects.containsKey(UPGRADE) && calls.isOld(number)) {
      succession.ifPresent(check -> check.checkQuery(state, query));
    }
    return values.copy(query);
  }

  void upgraded(SimulatedNode.Running at, StateMachine<S, C, R> machine, S state) {
    var given = new Requests.Given(machine.version(), Instant.EPOCH, 0);
    applied(at, machine, UPGRADE, new Requests<>(cluster, given), "none", state);
  }

  void failed(SimulatedNode.Running at, int number, Requests.Given given) {
    anyError = true;
    if (at.home.isAlive()) {
      var effect =
          new Effect(slotBeingApplied(at), given, Values.THREW, List.of(), Optional.empty());
      compare(at, number, effect, List.of(), first -> first.state().isEmpty());
    }
  }

  void applied(
      SimulatedNode.Running at,
      StateMachine<S, C, R> machine,
      int number,
      Requests<C> requests,
      Object reply,
      S state) {
    if (!at.home.isAlive()) {
      return;
    }
    try {
      Payload stored = values.freeze(state);
      if (!effects.containsKey(number)) {
        cluster.codec.checkReadsBack(state, stored);
      }
      compare(
          at,
          number,
          new Effect(
              slotBeingApplied(at), requests.given, reply, requests.summary(), Optional.of(stored)),
          requests.all(),
          first ->
              first
                  .state()
                  .filter(s -> s.equals(stored) || values.holds(machine, s, state))
                  .isPresent());
    } catch (Codec.Failure e) {
      cluster.violate(
          "The state after %s is unreadable. %s", describe(number), String.valueOf(e.getMessage()));
    }
  }

  private void compare(
      SimulatedNode.Running at,
      int number,
      Effect effect,
      List<Requests.Request> requests,
      Predicate<Effect> sameState) {
    Effect first = effects.putIfAbsent(number, effect);
    if (first == null) {
      if (number != UPGRADE) {
        timeline.applied(number, effect.given(), requests);
      }
      calls.tookEffect(number);
    } else if (first.slot() != effect.slot()) {
      cluster.violate(
          "%s is applied in slots %d and %d", describe(number), first.slot(), effect.slot());
    } else if (!first.given().equals(effect.given())) {
      cluster.violate(
          "%s is applied under %s and under %s", describe(number), first.given(), effect.given());
    } else if (!first.reply().equals(effect.reply())
        || !first.requests().equals(effect.requests())
        || !sameState.test(first)) {
      cluster.violate(
          "The machine is not deterministic: %s led to %s, but at %s to %s",
          describe(number), describe(first), at.name(), describe(effect));
    }
  }

  private String describe(int number) {
    return number == UPGRADE ? "the upgrade" : String.valueOf(calls.commandOf(number));
  }

  private String describe(Effect effect) {
    return effect
        .state()
        .map(
            state ->
                "state "
                    + cluster.codec.decode(state)
                    + " and reply "
                    + effect.reply()
                    + (effect.requests().isEmpty() ? "" : " with " + effect.requests()))
        .orElse("an Error");
  }

  private static long slotBeingApplied(SimulatedNode.Running at) {
    return 1 + MachineOperator.groupAt(at, MachineWorkload.NAME).orElseThrow().applied();
  }
}
