package dev.synod.testkit.internal.faults;

import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.Chance;
import dev.synod.testkit.internal.runtime.SimulatedDisk;
import dev.synod.testkit.internal.runtime.SimulatedProcess.Crash;
import dev.synod.testkit.internal.runtime.Simulation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Causes the faults that do not pass, and changes the voters. It follows one plan after another,
 * and in some runs two at once. It never costs the cluster more than half of its disks, since
 * nothing is promised then.
 */
public final class Operator {
  private static final Duration PAUSE = Administrator.PAUSE;
  private static final List<String> SPARES = List.of("x", "y");

  /** The one voter that may lack the machines, and so must not be left alone. */
  private static final String WITHOUT_MACHINES = "b";

  public enum Plan {
    NOTHING,
    WIPE_WHILE_FORMING,
    WIPE,
    OLD_COPY,
    ROLLBACK,
    CLONE,
    CLONE_ALL,
    MOVE,
    MOVE_ALL,
    RESIZE,
    OVERSLEEP
  }

  /** The first plan. A run that has none has no later one. */
  public final Plan plan;

  private final SimulatedCluster cluster;
  private final Simulation simulation;
  private final Chance chance;
  private final Administrator administrator;
  private final Clones clones;
  private final List<Plan> repertoire = new ArrayList<>();
  private final Set<String> voters = new TreeSet<>();

  /** Those that are being added or removed. */
  private final Set<String> changing = new TreeSet<>();

  /** Those that have lost their memory, or may have, and do not vote again yet. */
  private final Set<String> impaired = new TreeSet<>();

  /** Whether a plan is under way that leaves no room for another loss or change. */
  private boolean exclusive;

  private boolean active = true;
  private int underWay;
  private int moves;

  public Operator(SimulatedCluster cluster) {
    this.cluster = cluster;
    simulation = cluster.simulation;
    chance = simulation.chance().fork();
    administrator = new Administrator(cluster, chance);
    clones = new Clones(cluster, chance);
    cluster.founders().forEach(founder -> voters.add(founder.name()));
    List<Plan> all = List.of(Plan.values());
    plan = chance.happens(0.65) ? Plan.NOTHING : chance.pick(all.subList(1, all.size()));
    if (plan != Plan.NOTHING) {
      repertoire.add(plan);
      repertoire.add(chance.pick(all.subList(2, all.size())));
      if (voters.size() == 1 || chance.happens(0.2)) {
        repertoire.add(Plan.RESIZE);
      }
    }
    if (repertoire.contains(Plan.RESIZE) || repertoire.contains(Plan.OVERSLEEP)) {
      SPARES.forEach(cluster::addNode);
    }
  }

  public void start(Duration within) {
    if (plan == Plan.NOTHING) {
      return;
    }
    if (plan == Plan.WIPE_WHILE_FORMING) {
      wipeWhileForming();
    } else {
      follow(plan, chance.between(Duration.ZERO, within.dividedBy(2)));
    }
    if (chance.happens(0.4)) {
      cluster.count("second operator");
      follow(chance.pick(repertoire), chance.between(Duration.ZERO, within));
    }
  }

  /** Begins nothing more, but sees through what it has begun. */
  public void stop() {
    active = false;
  }

  public boolean isDone() {
    return underWay == 0;
  }

  /** The ids that vote once the operator is done. */
  public Set<String> voters() {
    return voters;
  }

  /** Takes down as many voters as the cluster can do without, whichever they are. */
  public void loseAMinorityForGood() {
    for (SimulatedNode victim : some((voters.size() - 1) / 2, voterNodes())) {
      cluster.count("voter down for good");
      victim.process.crash(Crash.POWER_CUT);
    }
  }

  /** Tries that plan after the delay, and others after it. One plan outlasts most storms. */
  private void follow(Plan next, Duration delay) {
    simulation.after(
        delay,
        () -> {
          if (active && !begin(next)) {
            follow(chance.happens(0.7) ? next : chance.pick(repertoire), PAUSE.dividedBy(2));
          }
        });
  }

  private boolean begin(Plan next) {
    if (!isPossible(next)) {
      return false;
    }
    underWay++;
    Runnable then =
        () -> {
          underWay--;
          if (active) {
            follow(chance.pick(repertoire), PAUSE);
          } else if (chance.happens(0.25) && begin(chance.pick(repertoire))) {
            cluster.count("further plan in the calm");
          }
        };
    switch (next) {
      case WIPE -> impair(victims(), SimulatedNode::wipe, then);
      case OLD_COPY -> turnBack(SimulatedNode::restore, then);
      case ROLLBACK -> turnBack(SimulatedNode::rollBack, then);
      case CLONE -> cloneOne(then);
      case CLONE_ALL -> clones.ofAll(nodesWithDisks(), then);
      case MOVE -> move(then);
      case MOVE_ALL -> moveAll(then);
      case RESIZE -> resize(then);
      case OVERSLEEP -> oversleep(then);
      case NOTHING, WIPE_WHILE_FORMING -> throw new IllegalArgumentException(next.name());
    }
    return true;
  }

  private boolean isPossible(Plan next) {
    // A voter that has yet to hear of the roster has promised nothing, but is needed to form it.
    boolean formed = cluster.founders().stream().allMatch(SimulatedNode::hasVoted);
    boolean free = formed && !exclusive && !cluster.properties.isDeceived();
    boolean quiet = free && impaired.isEmpty() && changing.isEmpty();
    return switch (next) {
      case NOTHING, WIPE_WHILE_FORMING -> false;
      case CLONE_ALL -> true;
      case WIPE, OLD_COPY, ROLLBACK, MOVE ->
          free && impaired.isEmpty() && certainVoters().size() >= 2;
      case CLONE, OVERSLEEP -> quiet && voters.size() >= 3;
      case MOVE_ALL -> quiet;
      case RESIZE -> free && !(spares().isEmpty() && removable().isEmpty());
    };
  }

  private void wipeWhileForming() {
    List<SimulatedNode> victims = some(voters.size() / 2, voterNodes());
    underWay++;
    exclusive = true;
    Duration listening =
        voters.size() < 3 ? cluster.tuning.progressInterval().multipliedBy(2) : Duration.ZERO;
    simulation.after(
        listening.plusNanos(chance.nextLong(1_000_000L << chance.nextInt(9))),
        () -> impair(victims, SimulatedNode::wipe, () -> underWay--));
  }

  /** One, or up to half while the voters are not changing. */
  private List<SimulatedNode> victims() {
    int count = changing.isEmpty() && chance.happens(0.5) ? voters.size() / 2 : 1;
    exclusive = count > 1;
    return some(count, voterNodes());
  }

  private void impair(List<SimulatedNode> victims, Consumer<SimulatedNode> fault, Runnable then) {
    for (SimulatedNode victim : victims) {
      impaired.add(victim.name());
      victim.useFile(presentFile(victim));
      fault.accept(victim);
      if (chance.happens(0.3)) {
        cluster.loseHellosTo(victim.name(), Duration.ofMillis(chance.nextInt(3000)));
      }
    }
    mend(victims, then);
  }

  private void mend(List<SimulatedNode> victims, Runnable then) {
    simulation.after(
        PAUSE,
        () ->
            administrator.mend(
                victims,
                () -> {
                  impaired.clear();
                  exclusive = false;
                  then.run();
                }));
  }

  /** Copies now, and puts the copies back at any later moment. A peer may be down in between. */
  private void turnBack(BiConsumer<SimulatedNode, SimulatedDisk.Backup> putBack, Runnable then) {
    List<SimulatedNode> victims = victims();
    var backups = new HashMap<SimulatedNode, SimulatedDisk.Backup>();
    for (SimulatedNode victim : victims) {
      impaired.add(victim.name());
      backups.put(victim, victim.process.disk().backUp());
    }
    List<SimulatedNode> others =
        voterNodes().stream().filter(node -> !victims.contains(node)).toList();
    Duration age = Duration.ofMillis(chance.nextInt(100 << chance.nextInt(5)));
    boolean unwitnessed = others.size() >= 2 && chance.happens(0.5);
    List<SimulatedNode> absent = unwitnessed ? some((others.size() + 1) / 2, others) : List.of();
    absent.forEach(node -> node.keepDown(true));
    simulation.after(
        age,
        () -> {
          for (SimulatedNode other : unwitnessed ? others : List.<SimulatedNode>of()) {
            other.keepDown(!absent.contains(other));
            simulation.after(
                chance.between(PAUSE, Duration.ofSeconds(3)), () -> other.keepDown(false));
          }
          impair(
              victims,
              victim -> putBack.accept(victim, Objects.requireNonNull(backups.get(victim))),
              then);
        });
  }

  private void cloneOne(Runnable then) {
    SimulatedNode original = chance.pick(voterNodes());
    exclusive = true;
    Runnable mend = () -> mend(List.of(original), then);
    if (active && chance.happens(0.5)) {
      clones.besideInAStorm(original, presentFile(original), mend);
    } else {
      once(
          () -> !active && voterNodes().stream().allMatch(SimulatedNode::hasLeader),
          () -> clones.besideInCalm(original, presentFile(original), mend));
    }
  }

  private void move(Runnable then) {
    cluster.count("voter moved");
    SimulatedNode node = chance.pick(voterNodes());
    impaired.add(node.name());
    boolean byCopy = chance.happens(0.5);
    relocate(List.of(node), byCopy, !byCopy || chance.happens(0.7));
    mend(List.of(node), then);
  }

  private void moveAll(Runnable then) {
    cluster.count("all voters moved");
    exclusive = true;
    relocate(nodesWithDisks(), chance.happens(0.8), chance.happens(0.7));
    mend(voterNodes(), then);
  }

  /** Other voters may keep their stale files. Nobody greets the rest, so they are told. */
  private void relocate(List<SimulatedNode> moving, boolean byCopy, boolean toNewAddresses) {
    moves++;
    moving.forEach(node -> node.process.crash(Crash.KILL));
    for (SimulatedNode node : moving) {
      if (byCopy) {
        node.moveFiles();
      }
      if (toNewAddresses) {
        node.moveTo(node.name() + "@" + moves);
      }
    }
    for (SimulatedNode node : cluster.nodes()) {
      boolean outsider = !certainVoters().contains(node.name());
      if (outsider || moving.contains(node) || chance.happens(0.5)) {
        node.useFile(presentFile(node));
      }
      if (outsider && toNewAddresses) {
        node.process.crash(Crash.KILL);
      }
    }
  }

  private void resize(Runnable then) {
    if (!spares().isEmpty() && (removable().isEmpty() || chance.happens(0.5))) {
      add(chance.pick(spares()), then);
    } else {
      String id = chance.pick(removable());
      voters.remove(id);
      administrator.remove(cluster.node(id), change(id, then));
    }
  }

  private void add(String id, Runnable then) {
    voters.add(id);
    administrator.add(cluster.node(id), change(id, then));
  }

  private Runnable change(String id, Runnable then) {
    changing.add(id);
    return () -> {
      changing.remove(id);
      then.run();
    };
  }

  /** A voter sleeps while others are added, and wakes to find gone some of those that it knew. */
  private void oversleep(Runnable then) {
    exclusive = true;
    SimulatedNode sleeper = chance.pick(voterNodes());
    List<SimulatedNode> known =
        voterNodes().stream().filter(node -> !node.equals(sleeper)).toList();
    sleeper.keepDown(true);
    addAllSpares(
        () -> {
          List<SimulatedNode> gone = some(Math.min(known.size(), (voters.size() - 1) / 2), known);
          gone.forEach(node -> node.keepDown(true));
          sleeper.keepDown(false);
          administrator.demandDecisions(
              List.of(sleeper),
              () -> {
                cluster.count("voter overslept");
                gone.forEach(node -> node.keepDown(false));
                exclusive = false;
                then.run();
              });
        });
  }

  private void addAllSpares(Runnable then) {
    if (spares().isEmpty() || cluster.properties.isDeceived()) {
      then.run();
    } else {
      add(spares().get(0), () -> addAllSpares(then));
    }
  }

  private void once(BooleanSupplier condition, Runnable action) {
    simulation.after(PAUSE, condition.getAsBoolean() ? action : () -> once(condition, action));
  }

  private List<String> certainVoters() {
    return voters.stream().filter(id -> !changing.contains(id)).toList();
  }

  private List<String> spares() {
    return nodesWithDisks().stream()
        .map(SimulatedNode::name)
        .filter(id -> !voters.contains(id) && !changing.contains(id))
        .toList();
  }

  private List<String> removable() {
    List<String> certain = certainVoters();
    return certain.stream()
        .filter(id -> !impaired.contains(id) && certain.size() > (impaired.isEmpty() ? 1 : 2))
        .filter(
            id ->
                certain.stream()
                    .anyMatch(other -> !other.equals(id) && !other.equals(WITHOUT_MACHINES)))
        .toList();
  }

  private SortedMap<String, String> presentFile(SimulatedNode reader) {
    var file = new TreeMap<String, String>();
    nodesWithDisks().stream()
        .filter(
            node ->
                voters.contains(node.name())
                    || changing.contains(node.name())
                    || node.equals(reader))
        .forEach(node -> file.put(node.name(), node.address()));
    return file;
  }

  private List<SimulatedNode> voterNodes() {
    return voters.stream().map(cluster::node).toList();
  }

  private List<SimulatedNode> nodesWithDisks() {
    return cluster.nodes().stream().filter(node -> !node.isClient()).toList();
  }

  private List<SimulatedNode> some(int count, List<SimulatedNode> nodes) {
    var left = new ArrayList<>(nodes);
    var chosen = new ArrayList<SimulatedNode>();
    while (chosen.size() < count) {
      chosen.add(left.remove(chance.nextInt(left.size())));
    }
    return chosen;
  }
}
