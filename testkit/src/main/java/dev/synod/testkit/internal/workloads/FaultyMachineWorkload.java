package dev.synod.testkit.internal.workloads;

import dev.synod.internal.log.ReplicaReport;
import dev.synod.machine.Applied;
import dev.synod.machine.MachineException;
import dev.synod.machine.MachineRef;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.OutcomeUnknownException;
import dev.synod.machine.RequestId;
import dev.synod.machine.StateMachine;
import dev.synod.status.NodeStatus;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.ActorHost;
import dev.synod.testkit.internal.runtime.Chance;
import dev.synod.testkit.internal.runtime.Incarnation;
import dev.synod.testkit.internal.runtime.SimulatedProcess.Crash;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A second machine, which misbehaves. Whatever happens, the replicas must end with one history, and
 * that must hold each call that was answered and none that was refused.
 */
public final class FaultyMachineWorkload implements Supervised {
  private static final String NAME = "faulty";
  private static final Duration PATIENT = Duration.ofSeconds(5);
  private static final Duration POLL = Duration.ofMillis(250);
  private static final long FOUND_WITHIN_NANOS = Duration.ofSeconds(10).toNanos();
  private static final Pattern CALL = Pattern.compile("call (\\d+) fails");
  private static final Pattern ACCUSATION = Pattern.compile("differ|another state");

  private enum Plan {
    POISON(Mishap.Kind.POISON),
    FICKLE(Mishap.Kind.FICKLE, Mishap.Kind.ON_REPLAY),
    DRIFT(Mishap.Kind.THROWS_ONCE, Mishap.Kind.MISCOUNTS_ONCE);

    private final Mishap.Kind first;
    private final Mishap.Kind second;

    Plan(Mishap.Kind only) {
      this(only, only);
    }

    Plan(Mishap.Kind first, Mishap.Kind second) {
      this.first = first;
      this.second = second;
    }
  }

  private final SimulatedCluster cluster;
  private final Chance chance;
  private final Plan plan;
  private final MachineOperator operator;
  private final Lineage lineage = new Lineage();
  private final List<Mishap> calls = new ArrayList<>();
  private final Map<Integer, Long> replies = new LinkedHashMap<>();
  private final List<Integer> failed = new ArrayList<>();
  private final List<Long> readings = new ArrayList<>();
  private final Map<String, Faulty> machines = new HashMap<>();

  /** What was replied once the replicas had settled. */
  private final List<Long> lastReplies = new ArrayList<>();

  private boolean sending;
  private boolean calm;
  private int mishapsLeft;
  private long lastWithoutHiddenDrift;

  /** A node of {@code without} runs the machine only once it has to call it. */
  public FaultyMachineWorkload(SimulatedCluster cluster, Set<String> without) {
    this.cluster = cluster;
    chance = cluster.simulation.chance().fork();
    plan = chance.pick(List.of(Plan.values()));
    mishapsLeft = plan == Plan.DRIFT ? 1 : chance.nextInt(1, 6);
    operator = new MachineOperator(cluster, NAME, this::nobodyApplied);
    Numbered.READER.set(this::read);
    cluster.onEventOf(NAME, this::see);
    cluster.onStart(
        running -> {
          machines.remove(running.name());
          if (!without.contains(running.name())) {
            running.run(() -> init(running));
          }
        });
  }

  private MachineRef<Numbered, Long> init(SimulatedNode.Running at) {
    return at.node.init(NAME, machines.computeIfAbsent(at.name(), name -> new Faulty(at.home)));
  }

  @Override
  public void beginStorm() {
    cluster.simulation.after(
        chance.between(Duration.ZERO, POLL),
        () -> {
          if (!calm) {
            chance.pick(cluster.nodes()).running().ifPresent(this::act);
            beginStorm();
          }
        });
  }

  @Override
  public void act(SimulatedNode.Running at) {
    Duration timeout = CallChecks.randomTimeout(chance);
    int burst = chance.happens(0.3) ? chance.nextInt(2, 6) : 1;
    at.run(
        () -> {
          for (int call = 0; call < burst && machines.containsKey(at.name()); call++) {
            ask(at, nextKind(), timeout, reply -> {});
          }
          if (machines.containsKey(at.name()) && chance.happens(0.3)) {
            query(at, timeout);
          }
        });
  }

  private Mishap.Kind nextKind() {
    if (calm || mishapsLeft == 0 || !chance.happens(0.15)) {
      return Mishap.Kind.NONE;
    }
    mishapsLeft--;
    return chance.happens(0.6) ? plan.first : plan.second;
  }

  private void ask(
      SimulatedNode.Running at, Mishap.Kind kind, Duration timeout, Consumer<Optional<Long>> done) {
    int call = calls.size();
    calls.add(new Mishap(kind, chance));
    var command = new Numbered(call, 100 * chance.nextInt(4));
    MachineRef<Numbered, Long> ref = init(at);
    sending = true;
    CompletionStage<Long> pending =
        chance.happens(0.3)
            ? ref.ask(RequestId.of("call-" + call), command, timeout)
            : ref.ask(command, timeout);
    sending = false;
    CallChecks.whenComplete(
        cluster,
        at,
        timeout,
        pending,
        (reply, failure) -> {
          if (reply != null) {
            answered(call, reply);
          } else if (!(failure instanceof OutcomeUnknownException)) {
            refused(call, Objects.requireNonNull(failure));
          }
          done.accept(Optional.ofNullable(reply));
        });
  }

  private void query(SimulatedNode.Running at, Duration timeout) {
    sending = true;
    CompletionStage<Long> pending = init(at).query(new Numbered(-1, 0), timeout);
    sending = false;
    CallChecks.whenComplete(
        cluster,
        at,
        timeout,
        pending,
        (reply, failure) -> Optional.ofNullable(reply).ifPresent(readings::add));
  }

  private void answered(int call, long reply) {
    replies.put(call, reply);
    if (calls.get(call).kind == Mishap.Kind.ON_REPLAY && chance.happens(0.5)) {
      // Before a check shows the log that the call has been applied.
      cluster.simulation.after(
          Duration.ZERO,
          () -> {
            if (!calm) {
              cluster.nodes().forEach(node -> node.process.crash(Crash.KILL));
            }
          });
    }
  }

  private void refused(int call, Throwable failure) {
    Mishap.Kind kind = calls.get(call).kind;
    boolean blamed =
        failure instanceof MachineException
            || String.valueOf(failure.getMessage()).contains("No replica can read");
    if (blamed ? kind == Mishap.Kind.NONE : !(failure instanceof NotAppliedException)) {
      cluster.violate("Call %d, which harms nothing, failed with %s", call, failure);
    }
    // The replica that threw may have been the one that answered.
    if (!blamed || kind != Mishap.Kind.THROWS_ONCE) {
      failed.add(call);
    }
    if (blamed && plan != Plan.DRIFT && !operator.hasSkipped()) {
      cluster.count("command skipped by the log");
    }
  }

  private void read(int call) {
    if (!sending && call >= 0 && calls.get(call).unreadable) {
      Incarnation reader = Objects.requireNonNull(ActorHost.runningOnThisThread());
      if (calls.get(call).stops(reader, calm)) {
        cluster.count("unreadable command");
        throw new IllegalArgumentException("call " + call + " fails");
      }
    }
  }

  private boolean nobodyApplied(String problem) {
    Matcher named = CALL.matcher(problem);
    return named.find() && !calls.get(Integer.parseInt(named.group(1))).wasApplied();
  }

  private void see(String node, Object event) {
    if (event instanceof ReplicaReport.Withdrawn withdrawn) {
      String reason = withdrawn.reason();
      if (plan != Plan.DRIFT && ACCUSATION.matcher(reason).find()) {
        cluster.violate("No replica has drifted, but %s says: %s", node, reason);
      } else if (reason.contains("differs from")) {
        cluster.count("odd replica found");
      } else if (reason.contains("applied before")) {
        cluster.count("replica stuck at an applied command");
        if (plan == Plan.POISON) {
          cluster.violate("No replica can take the command, but %s says: %s", node, reason);
        }
      }
    }
  }

  @Override
  public void beginCalm() {
    calm = true;
    lastWithoutHiddenDrift = cluster.simulation.now();
    operator.start();
    watchForDrift();
  }

  private void watchForDrift() {
    List<SimulatedNode.Running> replicas = operator.replicas();
    long now = cluster.simulation.now();
    if (statesOf(replicas).size() <= 1
        || replicas.stream().anyMatch(at -> operator.stoppage(at).isPresent())) {
      lastWithoutHiddenDrift = now;
    } else if (now - lastWithoutHiddenDrift > FOUND_WITHIN_NANOS && areLevel(replicas)) {
      cluster.violate("Replicas have differed for ten seconds of calm, and none says so");
    }
    cluster.simulation.after(POLL, this::watchForDrift);
  }

  private List<Long> statesOf(List<SimulatedNode.Running> replicas) {
    return replicas.stream()
        .map(at -> Objects.requireNonNull(machines.get(at.name())).held)
        .distinct()
        .toList();
  }

  private boolean areLevel(List<SimulatedNode.Running> replicas) {
    return replicas.stream()
            .flatMap(at -> MachineOperator.groupAt(at, NAME).stream())
            .flatMap(group -> List.of(group.applied(), group.decided()).stream())
            .distinct()
            .count()
        == 1;
  }

  @Override
  public boolean settle() {
    List<SimulatedNode.Running> replicas = operator.replicas();
    boolean settled =
        cluster.running().stream()
                .filter(at -> machines.containsKey(at.name()))
                .filter(at -> at.node.status().role() == NodeStatus.Role.VOTER)
                .allMatch(replicas::contains)
            && replicas.stream().allMatch(at -> at.node.status().ready())
            && replicas.stream().allMatch(at -> operator.stoppage(at).isEmpty())
            && areLevel(replicas)
            && statesOf(replicas).size() == 1;
    if (settled) {
      operator.restartNoMore();
    }
    return settled;
  }

  @Override
  public BooleanSupplier demandProgress(SimulatedNode.Running at) {
    return CallChecks.untilSuccess(
        cluster,
        at,
        done ->
            ask(
                at,
                Mishap.Kind.NONE,
                PATIENT,
                reply -> {
                  reply.ifPresent(lastReplies::add);
                  done.accept(reply.isPresent());
                }));
  }

  @Override
  public void finish() {
    lastReplies.stream()
        .map(lineage::historyOf)
        .max(Comparator.comparingInt(List::size))
        .ifPresent(this::check);
  }

  private void check(List<Lineage.Step> history) {
    var states = new HashSet<>(List.of(Lineage.ROOT));
    var applied = new HashSet<Integer>();
    for (Lineage.Step step : history) {
      states.add(step.state());
      if (!applied.add(step.call())) {
        cluster.violate("Call %d is applied twice", step.call());
      }
    }
    for (int call : replies.keySet()) {
      // An operator may choose the replica that threw.
      if (!applied.contains(call) && calls.get(call).kind != Mishap.Kind.THROWS_ONCE) {
        cluster.violate("Call %d was answered, and has been skipped", call);
      }
    }
    failed.stream()
        .filter(applied::contains)
        .forEach(call -> cluster.violate("Call %d was refused, and has been applied", call));
    // Until a drift is found, the odd replica answers from its own history.
    if (plan != Plan.DRIFT
        && !(states.containsAll(replies.values()) && states.containsAll(readings))) {
      cluster.violate("A caller was answered from a history that has been taken back");
    }
  }

  private final class Faulty implements StateMachine<Long, Numbered, Long> {
    private final Incarnation home;

    /** Its replica's state, as last seen. */
    long held = Lineage.ROOT;

    Faulty(Incarnation home) {
      this.home = home;
    }

    @Override
    public Long emptyState() {
      return Lineage.ROOT;
    }

    @Override
    public Applied<Long, Long> apply(Long state, Numbered command) {
      held = state;
      Mishap mishap = calls.get(command.call());
      if (!mishap.unreadable && mishap.stops(home, calm)) {
        cluster.count("Error from apply");
        throw new StackOverflowError("call " + command.call() + " fails");
      }
      boolean drifts = !calm && mishap.strikes();
      if (drifts) {
        cluster.count("replica drifted");
        if (mishap.kind == Mishap.Kind.THROWS_ONCE) {
          throw new IllegalStateException("only here");
        }
      }
      mishap.noteApplied(cluster.running());
      held = lineage.after(state, command.call(), drifts);
      return Applied.of(held, held);
    }

    @Override
    public Long query(Long state, Numbered query) {
      return state;
    }

    /** Each restore and each check comes by here. */
    @Override
    public Object comparable(Long state) {
      held = state;
      return state;
    }
  }
}
