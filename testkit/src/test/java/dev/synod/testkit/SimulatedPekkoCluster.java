package dev.synod.testkit;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import dev.synod.internal.builtin.eviction.Evictor;
import dev.synod.internal.builtin.eviction.HostCluster;
import dev.synod.internal.builtin.lease.LeaseOwner;
import dev.synod.internal.builtin.lease.LeaseTiming;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.Incarnation;
import dev.synod.testkit.internal.runtime.Lane;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.Done;
import org.apache.pekko.actor.typed.ActorRef;

/**
 * Stands in for Pekko Cluster around one {@link Evictor} in each process. Every member runs a shard
 * under a lease. It checks that nobody is downed while its shard runs, or runs one afterwards.
 */
final class SimulatedPekkoCluster {
  /** The values in synod-failover.conf. */
  private static final LeaseTiming TIMING = LeaseTiming.of(ofSeconds(4), ofSeconds(5));

  private static final long SUSPECT_NANOS = ofSeconds(3).toNanos();
  private static final Duration HEARTBEAT = ofMillis(250);
  private static final Duration TIME_TO_STOP = ofMillis(300);

  final Set<String> downed = new TreeSet<>();
  final Set<String> runningShards = new TreeSet<>();
  private final SimulatedCluster cluster;
  private final Map<String, SimulatedNode.Running> members = new LinkedHashMap<>();
  private final Map<String, ActorRef<Evictor.Input>> evictors = new HashMap<>();
  private final Set<Set<String>> cuts = new HashSet<>();
  private final Map<List<String>, Long> heardAt = new HashMap<>();

  SimulatedPekkoCluster(SimulatedCluster cluster) {
    this.cluster = cluster;
    cluster.checkAtEveryStep(this::check);
    beat();
  }

  /** Those who join first are the oldest. */
  void join(SimulatedNode.Running at) {
    members.put(at.name(), at);
    evictors.put(
        at.name(),
        at.home.spawn(
            Evictor.create(at.node.leases(), TIMING, new View(at.name())),
            "evictor",
            Lane.DETECTOR));
    LeaseOwner shard = at.node.leases().owner("shard of " + at.name(), TIMING, "", at.name());
    at.run(() -> runShard(at, shard));
  }

  /** Between members only: Synod's own messages still pass. */
  void cut(String one, String other) {
    cuts.add(Set.of(one, other));
  }

  void quarantine(String member, String by) {
    members.get(member).run(() -> evictors.get(member).tell(new Evictor.Quarantined(by)));
  }

  void heal() {
    cuts.clear();
  }

  private void runShard(SimulatedNode.Running at, LeaseOwner shard) {
    Runnable again = () -> at.run(() -> runShard(at, shard));
    shard
        .acquireWith(
            reason -> {
              var stopped = new CompletableFuture<Done>();
              cluster.simulation.after(
                  TIME_TO_STOP,
                  () -> {
                    runningShards.remove(at.name());
                    at.run(() -> stopped.complete(Done.done()));
                    again.run();
                  });
              return stopped;
            })
        .whenComplete(
            (granted, failure) -> {
              if (failure == null && granted) {
                runningShards.add(at.name());
              } else {
                cluster.simulation.after(HEARTBEAT, again);
              }
            });
  }

  private void check() {
    for (String member : downed) {
      Incarnation home = members.get(member).home;
      // One that was paused can only stop when it wakes.
      boolean hadTimeToStop = home.isAlive() && home.interruptions() == 0;
      if (members.get(member).node.leases().fencingToken("shard of " + member).isPresent()
          && home.isAlive()) {
        cluster.violate("%s is downed, and holds a shard's lease", member);
      } else if (hadTimeToStop && runningShards.contains(member)) {
        cluster.violate("%s is downed while its shard runs", member);
      }
    }
  }

  private void beat() {
    for (String one : members.keySet()) {
      for (String other : members.keySet()) {
        if (one.equals(other) || (runs(one) && runs(other) && !cuts.contains(Set.of(one, other)))) {
          heardAt.put(List.of(one, other), cluster.simulation.now());
        }
      }
    }
    cluster.simulation.after(HEARTBEAT, this::beat);
  }

  private boolean runs(String member) {
    return members.get(member).home.isAlive() && members.get(member).home.isRunning();
  }

  private boolean hears(String one, String other) {
    long now = cluster.simulation.now();
    return now - heardAt.getOrDefault(List.of(one, other), now) < SUSPECT_NANOS;
  }

  private final class View implements HostCluster {
    private final String self;

    View(String self) {
      this.self = self;
    }

    @Override
    public String self() {
      return self;
    }

    @Override
    public List<Member> members() {
      List<String> current = members.keySet().stream().filter(id -> !downed.contains(id)).toList();
      // Suspicions spread by gossip, from those that this member hears.
      List<String> observers = current.stream().filter(id -> hears(self, id)).toList();
      return current.stream()
          .map(
              id ->
                  new Member(
                      id,
                      !cluster.node(id).isClient(),
                      true,
                      id.equals(self)
                          || observers.stream().allMatch(observer -> hears(observer, id)),
                      hears(self, id)))
          .toList();
    }

    @Override
    public int voters() {
      return cluster.founders().size();
    }

    @Override
    public void down(String member) {
      downed.add(member);
    }
  }
}
