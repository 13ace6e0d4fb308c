package dev.synod.testkit.internal.workloads;

import dev.synod.machine.Applied;
import dev.synod.machine.MachineDeletedException;
import dev.synod.machine.MachineFamily;
import dev.synod.machine.MachineRef;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.OutcomeUnknownException;
import dev.synod.machine.StateMachine;
import dev.synod.status.GroupStatus;
import dev.synod.status.NodeStatus.Role;
import dev.synod.testkit.internal.checks.StoredIds;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.Chance;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Creates, calls and deletes a few machines from every node, with old references and new ones. A
 * machine's state is the list of its commands, so the first one tells which <i>life</i> of the name
 * has answered.
 */
public final class TenantWorkload implements Workload {
  private static final String PREFIX = "tenant-";
  private static final Duration PATIENT = Duration.ofSeconds(5);

  private static final class Tenant implements StateMachine<String, String, String> {
    @Override
    public String emptyState() {
      return "";
    }

    @Override
    public Applied<String, String> apply(String state, String command) {
      String next = state + command + " ";
      return Applied.of(next, next);
    }
  }

  /** Times are counts of this workload's events, since many share one virtual instant. */
  private static final class Life {
    final long firstSeen;
    String state = "";
    long deletedAt = Long.MAX_VALUE;

    Life(long firstSeen) {
      this.firstSeen = firstSeen;
    }
  }

  private static final class Name {
    final Map<String, Life> lives = new HashMap<>();

    /** Those that have begun, and were not refused. */
    int deletions;
  }

  private record Held(SimulatedNode.Running at, String name, MachineRef<String, String> ref) {}

  private final SimulatedCluster cluster;
  private final Chance chance;
  private final Map<String, Name> names = new HashMap<>();
  private final List<Held> held = new ArrayList<>();
  private final Map<Held, Life> reached = new HashMap<>();
  private final Set<String> refused = new HashSet<>();
  private long events;
  private int commands;

  public TenantWorkload(SimulatedCluster cluster) {
    this.cluster = cluster;
    chance = cluster.simulation.chance().fork();
    cluster.onStart(at -> at.run(() -> tenantsAt(at)));
  }

  private static MachineFamily<String, String> tenantsAt(SimulatedNode.Running at) {
    return at.node.register(PREFIX, name -> new Tenant());
  }

  /** A life takes several steps, so each turn makes a few in a row. */
  @Override
  public void act(SimulatedNode.Running at) {
    String name = PREFIX + chance.nextInt(2);
    step(at, name, chance.nextInt(2, 8));
  }

  private void step(SimulatedNode.Running at, String name, int left) {
    Consumer<Boolean> next =
        success -> {
          if (left > 1) {
            chance.pick(cluster.nodes()).running().ifPresent(other -> step(other, name, left - 1));
          }
        };
    Duration timeout = CallChecks.randomTimeout(chance).multipliedBy(4);
    List<Held> old = held.stream().filter(h -> h.at() == at && h.name().equals(name)).toList();
    if (chance.happens(0.3)) {
      at.run(() -> delete(at, name, timeout, next));
    } else if (!old.isEmpty() && chance.happens(0.3)) {
      Held again = chance.pick(old);
      at.run(() -> call(again, timeout, next));
    } else {
      at.run(() -> call(open(at, name), timeout, next));
    }
  }

  private Held open(SimulatedNode.Running at, String name) {
    var reference = new Held(at, name, tenantsAt(at).init(name));
    held.add(reference);
    return reference;
  }

  private void call(Held reference, Duration timeout, Consumer<Boolean> done) {
    String command = "c" + commands++;
    long began = ++events;
    CallChecks.whenComplete(
        cluster,
        reference.at(),
        timeout,
        reference.ref().ask(command, timeout),
        (state, failure) -> {
          if (state != null) {
            answered(reference, command, began, state);
          } else if (failure instanceof NotAppliedException) {
            refused.add(command);
          } else if (!(failure instanceof OutcomeUnknownException)) {
            cluster.violate("A call to %s failed with %s", reference.name(), failure);
          }
          if (failure instanceof MachineDeletedException) {
            cluster.count("call through the reference to a deleted machine");
            if (name(reference.name()).deletions == 0) {
              cluster.violate("%s is said to be deleted, which nobody asked", reference.name());
            }
          }
          done.accept(state != null);
        });
  }

  private void answered(Held reference, String command, long began, String state) {
    String name = reference.name();
    Name history = name(name);
    String first = state.substring(0, state.indexOf(' '));
    if (!history.lives.containsKey(first) && !history.lives.isEmpty()) {
      cluster.count("name used again");
    }
    Life life = history.lives.computeIfAbsent(first, unused -> new Life(++events));
    if (life.deletedAt < began) {
      cluster.violate("%s answers %s with \"%s\" after its deletion", name, command, state);
    }
    if (reached.computeIfAbsent(reference, unused -> life) != life) {
      cluster.violate("One reference at %s reached two machines %s", reference.at().name(), name);
    }
    if (history.lives.size() > history.deletions + 1) {
      cluster.violate("%s has started afresh more often than it was deleted", name);
    }
    if (!state.endsWith(command + " ")
        || !(state.startsWith(life.state) || life.state.startsWith(state))) {
      cluster.violate("%s answers %s with \"%s\" after \"%s\"", name, command, state, life.state);
    }
    life.state = state.length() > life.state.length() ? state : life.state;
  }

  private void delete(
      SimulatedNode.Running at, String name, Duration timeout, Consumer<Boolean> done) {
    Name history = name(name);
    history.deletions++;
    long began = ++events;
    CallChecks.whenComplete(
        cluster,
        at,
        timeout,
        at.node.delete(name, timeout),
        (gone, failure) -> {
          if (gone != null) {
            cluster.count("delete succeeded");
            long now = ++events;
            history.lives.values().stream()
                .filter(life -> life.firstSeen < began)
                .forEach(life -> life.deletedAt = Math.min(life.deletedAt, now));
          } else if (failure instanceof NotAppliedException) {
            history.deletions--;
          } else if (!(failure instanceof OutcomeUnknownException)) {
            cluster.violate("The deletion of %s failed with %s", name, failure);
          }
          done.accept(gone != null);
        });
  }

  /** A tenant is created and called, all are deleted, and a voter's disk holds nothing of any. */
  @Override
  public BooleanSupplier demandProgress(SimulatedNode.Running at) {
    String own = PREFIX + "of-" + at.name();
    BooleanSupplier served =
        CallChecks.untilSuccess(
            cluster,
            at,
            done -> call(open(at, own), PATIENT, called -> deleteAll(at, own, called, done)));
    return () ->
        served.getAsBoolean()
            && (at.node.status().role() != Role.VOTER || holdsOnlyLiveTenants(at));
  }

  private void deleteAll(
      SimulatedNode.Running at, String own, boolean called, Consumer<Boolean> done) {
    var outcomes = new ArrayList<>(List.of(called));
    List<String> all = List.of(own, PREFIX + 0, PREFIX + 1);
    for (String name : all) {
      delete(
          at,
          name,
          PATIENT,
          deleted -> {
            outcomes.add(deleted);
            if (outcomes.size() > all.size()) {
              done.accept(!outcomes.contains(false));
            }
          });
    }
  }

  /** A late call of the storm may have created one again. */
  private boolean holdsOnlyLiveTenants(SimulatedNode.Running at) {
    List<String> live = at.node.status().groups().stream().map(GroupStatus::name).toList();
    return StoredIds.containing("/" + PREFIX, at.home.process().disk()).stream()
        .allMatch(id -> live.stream().anyMatch(id::contains));
  }

  @Override
  public void finish() {
    var applied = new HashSet<String>();
    names.values().stream()
        .flatMap(name -> name.lives.values().stream())
        .flatMap(life -> Stream.of(life.state.strip().split(" ", -1)))
        .filter(command -> !applied.add(command) || refused.contains(command))
        .findFirst()
        .ifPresent(command -> cluster.violate("%s was applied twice, or though refused", command));
  }

  private Name name(String name) {
    return names.computeIfAbsent(name, unused -> new Name());
  }
}
