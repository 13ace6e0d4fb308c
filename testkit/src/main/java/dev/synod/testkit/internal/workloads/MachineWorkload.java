package dev.synod.testkit.internal.workloads;

import dev.synod.internal.log.ReplicaReport;
import dev.synod.internal.protocol.Codec;
import dev.synod.internal.replica.Condition;
import dev.synod.machine.AtOffset;
import dev.synod.machine.MachineException;
import dev.synod.machine.MachineRef;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.OutcomeUnknownException;
import dev.synod.machine.RequestId;
import dev.synod.machine.StateMachine;
import dev.synod.machine.StreamingStateMachine;
import dev.synod.testkit.internal.checks.History;
import dev.synod.testkit.internal.checks.Linearizability;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.Chance;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;

/** Asks and queries one machine from every node, and checks that the history is linearizable. */
public final class MachineWorkload<S, C, R> implements Supervised {
  static final String NAME = "machine";
  private static final Duration PATIENT = Duration.ofSeconds(5);
  private static final Duration TIMER_BOUND = Duration.ofSeconds(59);
  private static final long SEARCH_LIMIT = 5_000_000;

  /** A call with an id took effect at this time, after so many others with ids had. */
  private record Use(int call, long time, int usesBefore) {}

  private final SimulatedCluster cluster;
  private final Subject<S, C, R> subject;
  private final Chance chance;
  private final boolean streams;
  private final History<Object, Object> history = new History<>();
  private final List<History<Object, Object>.Call> calls = new ArrayList<>();
  private final Effects<S, C, R> effects;
  private final Watchers watchers;
  private final WallClocks clocks;
  private final Rollout rollout;
  private final MachineOperator operator;
  private final boolean raisesVersion;
  private final boolean votersStay;
  private final Set<String> haveServed = new HashSet<>();
  private int firstNewCall = Integer.MAX_VALUE;

  /** Each repeat is a call of its own. A request goes by the number of its first. */
  private final Map<Integer, Integer> requestOf = new HashMap<>();

  private final Map<Integer, List<Use>> usesOf = new HashMap<>();
  private int uses;
  private long settlingSince = Long.MAX_VALUE;
  private final Map<String, MachineRef<String, R>> refs = new HashMap<>();

  /**
   * A node of {@code without} never initialises the machine, and some others do so late.
   *
   * @param votersStay whether no voter will be replaced or removed
   */
  public MachineWorkload(
      SimulatedCluster cluster, Subject<S, C, R> subject, Set<String> without, boolean votersStay) {
    this.cluster = cluster;
    this.subject = subject;
    this.votersStay = votersStay;
    chance = cluster.simulation.chance().fork();
    StateMachine<S, C, R> old = subject.machine().get();
    streams = chance.happens(0.5) && old instanceof StreamingStateMachine;
    raisesVersion =
        subject
            .successor()
            .filter(next -> next.machine().get().version() > old.version())
            .isPresent();
    effects = new Effects<>(cluster, subject, new Calls());
    watchers = new Watchers(cluster, effects.timeline);
    clocks = new WallClocks(cluster, effects.timeline, votersStay);
    rollout = new Rollout(cluster, NAME);
    operator = new MachineOperator(cluster, NAME, problem -> true);
    cluster.onEventOf(NAME, this::see);
    cluster.onStart(
        running -> {
          refs.remove(running.name());
          if (!without.contains(running.name())) {
            Duration delay = Duration.ofMillis(chance.happens(0.2) ? chance.nextInt(2000) : 0);
            cluster.simulation.after(delay, () -> running.run(() -> init(running)));
          }
        });
  }

  private MachineRef<String, R> init(SimulatedNode.Running at) {
    return refs.computeIfAbsent(
        at.name(), name -> at.node.init(NAME, Witness.of(machineOf(name), streams, at, effects)));
  }

  private StateMachine<S, C, R> machineOf(String node) {
    return rollout.hasReached(node)
        ? subject.successor().orElseThrow().machine().get()
        : subject.machine().get();
  }

  /** A replica may stop only at an Error, or because its code is too old. */
  private void see(String node, Object event) {
    if (event instanceof ReplicaReport.Serving) {
      haveServed.add(node);
    } else if (event instanceof ReplicaReport.Withdrawn withdrawn) {
      String reason = withdrawn.reason();
      if (reason.contains("of the machine is in force")) {
        cluster.count("old code refused");
        if (votersStay && haveServed.contains(node) && !rollout.hasEverReached(node)) {
          cluster.violate("A version has taken effect that voter %s has never had", node);
        }
      } else if (!reason.equals(Condition.STARTING.reason())
          && !(effects.anyError() && reason.contains("made apply throw"))) {
        cluster.violate("The replica at %s has stopped. %s", node, reason);
      }
    }
  }

  @Override
  public void beginStorm() {
    clocks.beginStorm();
    subject.successor().ifPresent(next -> rollout.start());
  }

  @Override
  public void beginCalm() {
    clocks.beginCalm();
    effects.timeline.end();
    rollout.beginCalm();
    operator.restartNoMore();
    operator.start();
  }

  @Override
  public boolean settle() {
    settlingSince = Math.min(settlingSince, cluster.simulation.now());
    Optional<String> timer = effects.timeline.shortTimer();
    if (timer.isPresent() && cluster.simulation.now() - settlingSince > TIMER_BOUND.toNanos()) {
      cluster.violate(
          "A timer has not fired in %d s of calm: %s", TIMER_BOUND.toSeconds(), timer.get());
    }
    return timer.isEmpty() && (subject.successor().isEmpty() || hasTakenOver());
  }

  private boolean hasTakenOver() {
    return rollout.isOver() && (!raisesVersion || effects.of(Effects.UPGRADE) != null);
  }

  private C nextCommand() {
    if (!hasTakenOver()) {
      return subject.commands().apply(chance);
    }
    firstNewCall = Math.min(firstNewCall, calls.size());
    return subject.successor().orElseThrow().commands().apply(chance);
  }

  private C readable(C command) {
    try {
      cluster.codec.encodeReadable(command);
    } catch (Codec.Failure e) {
      cluster.violate(
          "%s is unreadable, so Synod would refuse it. %s",
          command, String.valueOf(e.getMessage()));
    }
    return command;
  }

  @Override
  public void act(SimulatedNode.Running at) {
    Duration timeout = CallChecks.randomTimeout(chance);
    int burst = chance.happens(0.2) ? chance.nextInt(2, 8) : 1;
    at.run(
        () -> {
          if (refs.containsKey(at.name())) {
            watchers.act(at, init(at));
          }
          for (int call = 0; call < burst && refs.containsKey(at.name()); call++) {
            if (subject.queries().isPresent() && chance.happens(0.35)) {
              query(at, timeout, success -> {});
            } else {
              ask(at, timeout, success -> {});
            }
          }
        });
  }

  @Override
  public BooleanSupplier demandProgress(SimulatedNode.Running at) {
    BooleanSupplier called =
        CallChecks.untilSuccess(
            cluster,
            at,
            done ->
                ask(
                    at,
                    PATIENT,
                    success -> {
                      if (success && subject.queries().isPresent()) {
                        query(at, PATIENT, done);
                      } else {
                        done.accept(success);
                      }
                    }));
    return () -> called.getAsBoolean() && watchers.haveCaughtUp(at);
  }

  private void ask(SimulatedNode.Running at, Duration timeout, Consumer<Boolean> done) {
    int number = begin(history::ask, readable(nextCommand()), false);
    if (chance.happens(0.3)) {
      askWithId(at, number, number, timeout, done);
    } else {
      await(at, number, timeout, init(at).ask(wireForm(number), timeout), done);
    }
  }

  /** Repeats the request now and then, from any node, whether or not it was answered. */
  private void askWithId(
      SimulatedNode.Running at, int request, int number, Duration timeout, Consumer<Boolean> done) {
    requestOf.put(number, request);
    var id = RequestId.of("request-" + request);
    await(at, number, timeout, init(at).ask(id, wireForm(number), timeout), done);
    if (chance.happens(0.5)) {
      cluster.simulation.after(
          CallChecks.randomTimeout(chance),
          () -> {
            var hosts = cluster.running().stream().filter(r -> refs.containsKey(r.name())).toList();
            if (!hosts.isEmpty()) {
              cluster.count("request id repeated");
              SimulatedNode.Running next = chance.pick(hosts);
              next.run(
                  () -> {
                    int repeat = begin(history::ask, valueOf(request), false);
                    askWithId(next, request, repeat, timeout, success -> {});
                  });
            }
          });
    }
  }

  private void query(SimulatedNode.Running at, Duration timeout, Consumer<Boolean> done) {
    boolean atOffset = !effects.timeline.events().isEmpty() && chance.happens(0.3);
    int number =
        begin(history::query, readable(subject.queries().orElseThrow().apply(chance)), atOffset);
    MachineRef<String, R> machine = init(at);
    if (atOffset) {
      CompletionStage<AtOffset<R>> answer = machine.queryAtOffset(wireForm(number), timeout);
      await(at, number, timeout, answer, done);
      answer.thenAccept(answered -> watchers.watch(at, machine, answered.offset()));
    } else {
      await(at, number, timeout, machine.query(wireForm(number), timeout), done);
    }
  }

  private int begin(
      Function<Object, History<Object, Object>.Call> kind, Object value, boolean atOffset) {
    calls.add(kind.apply(new MachineModel.Input(calls.size(), value, atOffset)));
    return calls.size() - 1;
  }

  private Object valueOf(int number) {
    return Timeline.isTimer(number)
        ? cluster.codec.decode(effects.timeline.timer(number).command())
        : ((MachineModel.Input) calls.get(number).command).value();
  }

  private String wireForm(int number) {
    int size = cluster.codec.encode(valueOf(number)).bytes().size();
    return number + " ".repeat(Math.min(size, cluster.tuning.maxCommandBytes() / 2));
  }

  private void await(
      SimulatedNode.Running at,
      int number,
      Duration timeout,
      CompletionStage<?> pending,
      Consumer<Boolean> done) {
    History<Object, Object>.Call call = calls.get(number);
    String kind = call.isQuery ? "query" : "ask";
    CallChecks.whenComplete(
        cluster,
        at,
        timeout,
        pending,
        (value, failure) -> {
          Object reply = failure instanceof MachineException ? Values.THREW : value;
          if (reply != null) {
            cluster.count(kind + " succeeded");
            answered(number, reply);
          } else if (failure instanceof NotAppliedException) {
            cluster.count(kind + " not applied");
            call.notApplied();
          } else if (failure instanceof OutcomeUnknownException) {
            cluster.count(kind + " with unknown outcome");
          } else {
            cluster.violate("%s failed with %s", call, failure);
          }
          done.accept(reply != null);
        });
  }

  private void answered(int number, Object reply) {
    History<Object, Object>.Call call = calls.get(number);
    if (requestOf.containsKey(number) && effects.of(number) == null) {
      call.notApplied();
      usesOf.getOrDefault(requestOf.get(number), List.of()).stream()
          .filter(use -> Objects.requireNonNull(effects.of(use.call())).reply().equals(reply))
          .findFirst()
          .ifPresentOrElse(
              use -> replied(calls.get(use.call()), reply),
              () -> cluster.violate("%s got a reply that its id never had: %s", call, reply));
    } else {
      replied(call, reply);
    }
  }

  private void replied(History<Object, Object>.Call call, Object reply) {
    if (call.outcome() == History.Outcome.UNKNOWN) {
      call.ok(reply);
    } else if (!reply.equals(call.reply())) {
      cluster.violate("A repeat of %s got another reply: %s", call, reply);
    }
  }

  /** An id may take effect again only once it is both old and no longer among the latest. */
  private void checkUseOfId(int number) {
    Integer request = requestOf.get(number);
    if (request == null) {
      return;
    }
    var use = new Use(number, cluster.simulation.now(), uses++);
    List<Use> earlier = usesOf.computeIfAbsent(request, unused -> new ArrayList<>());
    if (!earlier.isEmpty()) {
      Use last = earlier.get(earlier.size() - 1);
      Duration age = Duration.ofNanos(use.time() - last.time());
      int newer = use.usesBefore() - last.usesBefore() - 1;
      cluster.count("request id expired and applied again");
      if (age.compareTo(cluster.tuning.requestIdRetention()) < 0
          || newer < cluster.tuning.requestIdsKept()) {
        cluster.violate(
            "The id of %s is applied again after %s and %d newer ids",
            calls.get(number), age, newer);
      }
    }
    earlier.add(use);
  }

  @Override
  public void finish() {
    for (int number = 0; number < calls.size(); number++) {
      History<Object, Object>.Call call = calls.get(number);
      Effects.Effect effect = effects.of(number);
      if (call.outcome() == History.Outcome.NOT_APPLIED && effect != null) {
        cluster.violate("%s was applied in slot %d", call, effect.slot());
      } else if (call.outcome() == History.Outcome.UNKNOWN) {
        // Only narrows the search: an order that fits this history fits what the callers saw.
        if (effect == null) {
          call.notApplied();
        } else {
          call.ok(effect.reply());
        }
      }
    }
    cluster.check();
    var model = new MachineModel<>(subject, effects).model();
    Linearizability.Verdict verdict = Linearizability.check(model, history, SEARCH_LIMIT);
    if (verdict instanceof Linearizability.Violation violation) {
      cluster.violate("The history is not linearizable: %s", violation.explanation());
    } else if (verdict instanceof Linearizability.Undecided) {
      cluster.violate("The search for a linearization gave up after %d steps", SEARCH_LIMIT);
    }
  }

  private final class Calls implements Effects.Calls<C> {
    @Override
    @SuppressWarnings("unchecked") // Only the upgrade is not the subject's, and it has no number.
    public C commandOf(int number) {
      return (C) valueOf(number);
    }

    @Override
    public boolean isOld(int number) {
      return number < firstNewCall;
    }

    @Override
    public void tookEffect(int number) {
      if (number == Effects.UPGRADE) {
        cluster.count("version took effect");
        history.ask(MachineModel.UPGRADE).ok(MachineModel.UPGRADE);
      } else if (Timeline.isTimer(number)) {
        history
            .ask(new MachineModel.Input(number, valueOf(number), false))
            .ok(Objects.requireNonNull(effects.of(number)).reply());
      } else {
        checkUseOfId(number);
      }
    }
  }
}
