package dev.synod.testkit.internal;

import dev.synod.internal.Tuning;
import dev.synod.status.NodeStatus;
import dev.synod.status.NodeStatus.Role;
import dev.synod.testkit.internal.checks.Violation;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.faults.Decay;
import dev.synod.testkit.internal.faults.Nemesis;
import dev.synod.testkit.internal.faults.Operator;
import dev.synod.testkit.internal.runtime.Chance;
import dev.synod.testkit.internal.runtime.Simulation;
import dev.synod.testkit.internal.workloads.BallastWorkload;
import dev.synod.testkit.internal.workloads.DecisionWorkload;
import dev.synod.testkit.internal.workloads.FaultyMachineWorkload;
import dev.synod.testkit.internal.workloads.LeaseWorkload;
import dev.synod.testkit.internal.workloads.MachineWorkload;
import dev.synod.testkit.internal.workloads.SingletonWorkload;
import dev.synod.testkit.internal.workloads.StoreWorkload;
import dev.synod.testkit.internal.workloads.Subject;
import dev.synod.testkit.internal.workloads.Supervised;
import dev.synod.testkit.internal.workloads.TenantWorkload;
import dev.synod.testkit.internal.workloads.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One seed: a cluster of some size with some limits, calls under faults, and then calm, in which a
 * majority must make progress within a bound.
 */
public final class RandomRun {
  private static final Duration LIVENESS_BOUND = Duration.ofSeconds(60);
  private static final long SMALL_HEAP_CALL_MEMORY = 64L << 20;
  private static final Duration TIME_FOR_RESTARTS = Duration.ofSeconds(1);
  private static final Duration MARATHON = Duration.ofSeconds(60);
  private static final int SEEDS_PER_MARATHON = 300;
  private static final Duration POLL = Duration.ofMillis(250);
  private static final List<Integer> SIZES =
      Stream.concat(Collections.nCopies(18, 3).stream(), Stream.of(1, 2, 2, 4, 5, 5, 5, 6, 7))
          .toList();

  private final Simulation simulation;
  private final Chance chance;
  private final SimulatedCluster cluster;
  private final Nemesis nemesis;
  private final Operator operator;
  private final List<Workload> workloads = new ArrayList<>();

  private final List<Supervised> supervised = new ArrayList<>();
  private final boolean upgrades;
  private final Optional<Decay> decay;

  /** Long enough for every layer to take a snapshot on the default limits. */
  private final boolean marathon;

  private boolean loaded;

  /** A run that tests Synod itself may have a machine that misbehaves, and need not upgrade. */
  public <S, C, R> RandomRun(
      Simulation simulation, Tuning defaults, Subject<S, C, R> subject, boolean testsSynod) {
    this.simulation = simulation;
    chance = simulation.chance().fork();
    int size = chance.pick(SIZES);
    marathon = testsSynod && simulation.seed() % SEEDS_PER_MARATHON == 0;
    cluster =
        new SimulatedCluster(
            simulation, marathon || chance.happens(0.1) ? defaults : tight(defaults), size);
    cluster.count("run with " + size + (size == 1 ? " voter" : " voters"));
    if (chance.happens(0.4)) {
      cluster.addClient("client");
    }
    cluster.encodeMessages();
    nemesis = new Nemesis(cluster);
    operator = new Operator(cluster);
    decay =
        operator.plan == Operator.Plan.NOTHING && !marathon && chance.happens(0.25)
            ? Optional.of(new Decay(cluster))
            : Optional.empty();
    Set<String> lackMachine = size > 1 && chance.happens(0.2) ? Set.of("b") : Set.of();
    upgrades = subject.successor().isPresent() && (!testsSynod || chance.happens(0.15));
    supervised.add(
        new MachineWorkload<>(
            cluster,
            upgrades ? subject : subject.withoutUpgrade(),
            lackMachine,
            operator.plan == Operator.Plan.NOTHING && decay.isEmpty()));
    if (testsSynod && chance.happens(0.3)) {
      supervised.add(new FaultyMachineWorkload(cluster, lackMachine));
    }
    workloads.addAll(supervised);
    workloads.add(new DecisionWorkload(cluster));
    if (testsSynod && chance.happens(0.2)) {
      workloads.add(new TenantWorkload(cluster));
    }
    if (testsSynod && chance.happens(0.2)) {
      workloads.add(new StoreWorkload(cluster));
    }
  }

  /** Limits so small that snapshots, pages, full windows and expiry are everyday events. */
  private Tuning tight(Tuning defaults) {
    int command = 512 << chance.nextInt(3);
    int batch = command + 512;
    return new Tuning(
        defaults.heartbeatInterval(),
        defaults.heartbeatInterval().multipliedBy(chance.nextInt(2, 6)),
        Duration.ofMillis(500L << chance.nextInt(3)),
        Duration.ofMillis(50L << chance.nextInt(2)),
        Duration.ofMillis(500L << chance.nextInt(2)),
        command,
        batch,
        chance.nextInt(1, 5),
        4 << chance.nextInt(6),
        (long) batch << chance.nextInt(8),
        512L << chance.nextInt(8),
        1024L << chance.nextInt(6),
        chance.happens(0.5) ? defaults.requestIdsKept() : chance.nextInt(1, 5),
        chance.happens(0.8) ? defaults.sessionsKept() : chance.nextInt(3, 8),
        Duration.ofMillis(100L << chance.nextInt(5)),
        chance.happens(0.6) ? SMALL_HEAP_CALL_MEMORY : 256L << chance.nextInt(8),
        chance.happens(0.5) ? defaults.snapshotPartBytes() : 256 << chance.nextInt(3),
        chance.happens(0.7) ? defaults.eventRetentionBytes() : 2048L << chance.nextInt(4),
        chance.happens(0.8) ? SMALL_HEAP_CALL_MEMORY : 4096L << chance.nextInt(3));
  }

  /** Throws a {@link Violation} if a property does not hold. */
  public void run() {
    // Many short runs find more than a few long ones, but some faults need time to line up.
    Duration storm =
        Duration.ofMillis(
            chance.happens(0.1) ? chance.nextInt(2000, 8000) : chance.nextInt(700, 2000));
    cluster.nodes().forEach(nemesis::prepare);
    if (chance.happens(0.15)) {
      storm = storm.plus(LeaseWorkload.LONGEST_TIMEOUT);
      workloads.add(new LeaseWorkload(cluster, storm));
    } else if (chance.happens(0.08)) {
      storm = storm.plus(SingletonWorkload.EXTRA_STORM);
      workloads.add(new SingletonWorkload(cluster, storm));
    }
    if (upgrades || supervised.size() > 1) {
      storm = storm.plus(TIME_FOR_RESTARTS);
    }
    if (marathon) {
      storm = MARATHON;
      workloads.add(new BallastWorkload(cluster));
      cluster.nodes().forEach(node -> node.process.disk().setSegmentSize(1 << 20));
      nemesis.hurryEpochs();
    }
    if (decay.isPresent()) {
      decay.get().start(storm.dividedBy(2));
    }
    cluster.startAll();
    operator.start(storm);
    // Most runs let the roster form in peace, which takes all voters.
    if (operator.plan != Operator.Plan.WIPE_WHILE_FORMING && chance.happens(0.8)) {
      // One or two founders listen first.
      simulation.runFor(
          Duration.ofMillis(250)
              .plus(
                  cluster.founders().size() < 3
                      ? cluster.tuning.progressInterval().multipliedBy(2)
                      : Duration.ZERO));
    }
    nemesis.start();
    supervised.forEach(Supervised::beginStorm);
    callUntil(simulation.now() + storm.toNanos(), Duration.ofMillis(100L << chance.nextInt(3)));
    simulation.runFor(storm);
    nemesis.stop();
    decay.ifPresent(Decay::stop);
    operator.stop();
    if (heal()) {
      demandProgress();
      workloads.forEach(Workload::finish);
    }
    cluster.check();
  }

  private void callUntil(long end, Duration interval) {
    simulation.after(
        chance.between(Duration.ZERO, interval),
        () -> {
          if (simulation.now() < end) {
            Workload workload = chance.happens(0.6) ? workloads.get(0) : chance.pick(workloads);
            chance.pick(cluster.nodes()).running().ifPresent(workload::act);
            callUntil(end, interval);
          }
        });
  }

  private void callWhile(BooleanSupplier condition) {
    if (condition.getAsBoolean()) {
      chance.pick(cluster.nodes()).running().ifPresent(workloads.get(0)::act);
      simulation.after(POLL, () -> callWhile(condition));
    }
  }

  /** After a rollback that nobody could notice, all that is asked is that a fork is found. */
  private boolean hasOneHistory() {
    if (!cluster.properties.isDeceived()) {
      return true;
    }
    simulation.runFor(Duration.ofSeconds(4));
    if (cluster.properties.haveForked(operator.voters())) {
      cluster.count("fork found");
      require(
          "all voters find the fork, and halt",
          () ->
              operator.voters().stream()
                  .allMatch(
                      v ->
                          cluster
                              .node(v)
                              .status()
                              .flatMap(NodeStatus::problem)
                              .orElse("")
                              .contains("has forked")));
    }
    return false;
  }

  /** Returns whether there is one history to check, and to demand progress of. */
  private boolean heal() {
    cluster.startAll();
    cluster.nodes().forEach(node -> node.process.afterCrash(node::start));
    supervised.forEach(Supervised::beginCalm);
    callWhile(() -> !operator.isDone());
    require(
        "the voters are changed and mended, under load",
        () -> operator.isDone() || cluster.properties.isDeceived());
    if (operator.plan != Operator.Plan.NOTHING && !hasOneHistory()) {
      return false;
    }
    for (Supervised workload : supervised) {
      require("an upgrade takes effect, and all replicas serve one state", workload::settle);
    }
    require(
        "all voters vote",
        () -> operator.voters().stream().allMatch(v -> cluster.node(v).has(Role.VOTER)));
    if (upgrades) {
      // The new version may have had no calls yet.
      callUntil(simulation.now() + POLL.toNanos(), POLL.dividedBy(10));
      simulation.runFor(POLL);
    }
    cluster.nodes().forEach(node -> node.process.afterCrash(() -> {}));
    if (chance.happens(0.5) && decay.filter(Decay::hasStruck).isEmpty()) {
      // A client's file may list none of those who stay.
      require(
          "all nodes know the roster",
          () ->
              cluster.running().stream()
                  .allMatch(at -> at.node.status().voters().containsAll(operator.voters())));
      operator.loseAMinorityForGood();
    }
    return true;
  }

  private void keepLoading() {
    if (loaded) {
      chance.pick(cluster.nodes()).running().ifPresent(workloads.get(0)::act);
      simulation.after(chance.between(Duration.ZERO, POLL), this::keepLoading);
    }
  }

  private void demandProgress() {
    loaded = true;
    keepLoading();
    for (Workload workload : workloads) {
      List<BooleanSupplier> calls =
          cluster.running().stream().map(workload::demandProgress).toList();
      require(
          "LUC1: a call succeeds at every node",
          () -> calls.stream().allMatch(BooleanSupplier::getAsBoolean));
    }
    decay
        .filter(Decay::hasStruck)
        .ifPresent(damage -> require("damaged voters heal", damage::hasHealed));
    loaded = false;
    require("EC2, LUC1: all voters reach one epoch and one slot", this::haveConverged);
  }

  private boolean haveConverged() {
    Set<List<String>> positions = new HashSet<>();
    for (String voter : operator.voters()) {
      Optional<NodeStatus> status = cluster.node(voter).status();
      if (status.isPresent()) {
        if (status.get().groups().stream().anyMatch(group -> group.leader().isEmpty())) {
          return false;
        }
        positions.add(
            status.get().groups().stream()
                .map(g -> g.name() + g.epoch() + "/" + g.decided())
                .toList());
      }
    }
    return positions.size() == 1;
  }

  private void require(String property, BooleanSupplier holds) {
    if (!within(LIVENESS_BOUND, holds)) {
      String statuses =
          cluster.running().stream()
              .map(r -> "\n  " + r.name() + ": " + r.node.status())
              .collect(Collectors.joining());
      throw new Violation(
          "Not within %d s of calm: %s%s".formatted(LIVENESS_BOUND.toSeconds(), property, statuses),
          null);
    }
  }

  private boolean within(Duration bound, BooleanSupplier holds) {
    long deadline = simulation.now() + bound.toNanos();
    while (!holds.getAsBoolean()) {
      if (simulation.now() >= deadline) {
        return false;
      }
      simulation.runFor(POLL);
    }
    return true;
  }
}
