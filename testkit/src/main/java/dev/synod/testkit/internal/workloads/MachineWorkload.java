package dev.synod.testkit.internal.workloads;

import dev.synod.internal.protocol.Payload;
import dev.synod.machine.Applied;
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
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Asks and queries one machine from every node, and checks that the history is linearizable.
 *
 * <p>What travels is each call's number, padded to the size of its command. So the replicas can
 * tell which call they apply, and whether another replica applied it elsewhere or to another end.
 */
public final class MachineWorkload<S, C, R> implements Workload {
  private static final String NAME = "machine";
  private static final Duration PATIENT = Duration.ofSeconds(5);
  private static final long SEARCH_LIMIT = 5_000_000;

  /** Stands in the history for the reply of a call that threw. */
  private static final Object THREW = "an exception";

  private record Effect(long slot, Object reply, Payload state) {}

  /** A call with an id took effect at this time, after so many others with ids had. */
  private record Use(int call, long time, int usesBefore) {}

  private final SimulatedCluster cluster;
  private final Subject<S, C, R> subject;
  private final Chance chance;
  private final boolean streams;
  private final History<C, Object> history = new History<>();
  private final List<History<C, Object>.Call> calls = new ArrayList<>();
  private final Map<Integer, Effect> effects = new HashMap<>();

  /** Each repeat is a call of its own. A request goes by the number of its first. */
  private final Map<Integer, Integer> requestOf = new HashMap<>();

  private final Map<Integer, List<Use>> usesOf = new HashMap<>();
  private int uses;
  private final Map<String, MachineRef<String, R>> refs = new HashMap<>();

  /** A node of {@code without} never initialises the machine, and some others do so late. */
  public MachineWorkload(SimulatedCluster cluster, Subject<S, C, R> subject, Set<String> without) {
    this.cluster = cluster;
    this.subject = subject;
    chance = cluster.simulation.chance().fork();
    streams = subject.machine().get() instanceof StreamingStateMachine && chance.happens(0.5);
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
        at.name(),
        name -> at.node.init(NAME, streams ? new StreamingWitness<>(at) : new Witness(at)));
  }

  @Override
  public void act(SimulatedNode.Running at) {
    Duration timeout = CallChecks.randomTimeout(chance);
    int burst = chance.happens(0.2) ? chance.nextInt(2, 8) : 1;
    at.run(
        () -> {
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
    return CallChecks.untilSuccess(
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
  }

  private void ask(SimulatedNode.Running at, Duration timeout, Consumer<Boolean> done) {
    int number = begin(history.ask(subject.commands().apply(chance)));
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
                    int repeat = begin(history.ask(calls.get(request).command));
                    askWithId(next, request, repeat, timeout, success -> {});
                  });
            }
          });
    }
  }

  private void query(SimulatedNode.Running at, Duration timeout, Consumer<Boolean> done) {
    int number = begin(history.query(subject.queries().orElseThrow().apply(chance)));
    await(at, number, timeout, init(at).query(wireForm(number), timeout), done);
  }

  private int begin(History<C, Object>.Call call) {
    calls.add(call);
    return calls.size() - 1;
  }

  private String wireForm(int number) {
    int size = cluster.codec.encode(calls.get(number).command).bytes().size();
    return number + " ".repeat(Math.min(size, cluster.tuning.maxCommandBytes() / 2));
  }

  private void await(
      SimulatedNode.Running at,
      int number,
      Duration timeout,
      CompletionStage<R> pending,
      Consumer<Boolean> done) {
    History<C, Object>.Call call = calls.get(number);
    String kind = call.isQuery ? "query" : "ask";
    CallChecks.whenComplete(
        cluster,
        at,
        timeout,
        pending,
        (value, failure) -> {
          Object reply = failure instanceof MachineException ? THREW : value;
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
    History<C, Object>.Call call = calls.get(number);
    if (requestOf.containsKey(number) && !effects.containsKey(number)) {
      call.notApplied();
      usesOf.getOrDefault(requestOf.get(number), List.of()).stream()
          .filter(use -> Objects.requireNonNull(effects.get(use.call())).reply().equals(reply))
          .findFirst()
          .ifPresentOrElse(
              use -> replied(calls.get(use.call()), reply),
              () -> cluster.violate("%s got a reply that its id never had: %s", call, reply));
    } else {
      replied(call, reply);
    }
  }

  private void replied(History<C, Object>.Call call, Object reply) {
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
      History<C, Object>.Call call = calls.get(number);
      Effect effect = effects.get(number);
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
    Linearizability.Verdict verdict = Linearizability.check(model(), history, SEARCH_LIMIT);
    if (verdict instanceof Linearizability.Violation violation) {
      cluster.violate("The history is not linearizable: %s", violation.explanation());
    } else if (verdict instanceof Linearizability.Undecided) {
      cluster.violate("The search for a linearization gave up after %d steps", SEARCH_LIMIT);
    }
  }

  private Linearizability.Model<S, C, Object> model() {
    StateMachine<S, C, R> machine = subject.machine().get();
    return new Linearizability.Model<>(
        machine::emptyState,
        (state, command) -> {
          try {
            Applied<S, R> applied = machine.apply(state, command);
            return Applied.of(applied.state(), applied.reply());
          } catch (RuntimeException e) {
            return Applied.of(state, THREW);
          }
        },
        (state, query) -> {
          try {
            return machine.query(state, query);
          } catch (RuntimeException e) {
            return THREW;
          }
        },
        this::copy);
  }

  @SuppressWarnings("unchecked") // A serializer gives back the type that it was given.
  private <T> T copy(T value) {
    return (T) cluster.codec.decode(cluster.codec.encode(value));
  }

  /** The subject's machine at one replica, compared with all others as it goes. */
  private class Witness implements StateMachine<S, String, R> {
    final StateMachine<S, C, R> machine = subject.machine().get();
    private final SimulatedNode.Running at;

    Witness(SimulatedNode.Running at) {
      this.at = at;
    }

    @Override
    public S emptyState() {
      return machine.emptyState();
    }

    @Override
    public Applied<S, R> apply(S state, String wireForm) {
      int number = Integer.parseInt(wireForm.strip());
      Applied<S, R> applied;
      try {
        applied = machine.apply(state, copy(calls.get(number).command));
      } catch (RuntimeException e) {
        compare(number, THREW, state);
        throw e;
      }
      compare(number, applied.reply(), applied.state());
      return applied;
    }

    @Override
    public R query(S state, String wireForm) {
      return machine.query(state, copy(calls.get(Integer.parseInt(wireForm.strip())).command));
    }

    private long slotBeingApplied() {
      return 1
          + at.node.status().groups().stream()
              .filter(group -> group.name().equals(NAME))
              .findFirst()
              .orElseThrow()
              .applied();
    }

    private void compare(int number, Object reply, S state) {
      if (!at.home.isAlive()) {
        return;
      }
      var effect = new Effect(slotBeingApplied(), reply, cluster.codec.encode(state));
      Effect first = effects.putIfAbsent(number, effect);
      if (first == null) {
        checkUseOfId(number);
        return;
      }
      if (first.slot() != effect.slot()) {
        cluster.violate(
            "%s is applied in slots %d and %d", calls.get(number), first.slot(), effect.slot());
      } else if (!first.reply().equals(reply)
          || !(first.state().equals(effect.state())
              || cluster.codec.decode(first.state()).equals(state))) {
        cluster.violate(
            "The machine is not deterministic: %s led to state %s and reply %s, but at %s to state %s and reply %s",
            calls.get(number).command,
            cluster.codec.decode(first.state()),
            first.reply(),
            at.name(),
            state,
            reply);
      }
    }
  }

  private final class StreamingWitness<P> extends Witness
      implements StreamingStateMachine<S, String, R, P> {
    @SuppressWarnings("unchecked") // The pieces only go back to the machine that made them.
    private final StreamingStateMachine<S, C, R, P> streaming =
        (StreamingStateMachine<S, C, R, P>) machine;

    StreamingWitness(SimulatedNode.Running at) {
      super(at);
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
