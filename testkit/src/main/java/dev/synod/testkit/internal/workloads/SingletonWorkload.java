package dev.synod.testkit.internal.workloads;

import dev.synod.internal.builtin.lease.LeaseTiming;
import dev.synod.internal.builtin.singleton.SingletonSettings;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.Chance;
import dev.synod.testkit.internal.runtime.SimulatedProcess;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/**
 * Every process offers to run one singleton, on clocks that differ as much as leases allow. Faults
 * that outlast the lease are aimed at whichever process runs it.
 */
public final class SingletonWorkload implements Workload {
  /** Time for a first holder, a fault that outlasts its lease, and a second holder. */
  public static final Duration EXTRA_STORM = Duration.ofMillis(2500);

  private static final long BUFFER_BYTES = 8192;
  private static final Duration ANSWER_TIME = Duration.ofMillis(200);

  private final SimulatedCluster cluster;
  private final Chance chance;
  private final Duration timeout;
  private final SimulatedSingleton singleton;
  private final long lastOutage;

  /** Create it before any node starts. */
  public SingletonWorkload(SimulatedCluster cluster, Duration storm) {
    this.cluster = cluster;
    chance = cluster.simulation.chance().fork();
    timeout = chance.between(Duration.ofSeconds(1), LeaseWorkload.LONGEST_TIMEOUT);
    lastOutage = storm.minus(timeout).toNanos();
    singleton = new SimulatedSingleton(cluster, SingletonSettings.of(timeout, BUFFER_BYTES));
    double fastest = Math.sqrt(LeaseTiming.MAX_CLOCK_RATIO);
    cluster
        .nodes()
        .forEach(node -> node.process.setClockRate(chance.happens(0.5) ? fastest : 1 / fastest));
    cluster.onStart(
        at -> singleton.stand(at, chance.happens(0.3) ? Duration.ZERO : timeout.dividedBy(3)));
    strikeAfter(Duration.ZERO);
  }

  private void strikeAfter(Duration delay) {
    cluster.simulation.after(
        delay.plus(chance.between(Duration.ZERO, timeout.dividedBy(2))),
        () -> {
          if (cluster.simulation.now() < lastOutage) {
            Optional<SimulatedNode.Running> holder =
                singleton.running().map(instance -> instance.at);
            holder.ifPresent(this::strike);
            strikeAfter(holder.isPresent() ? timeout : Duration.ZERO);
          }
        });
  }

  private void strike(SimulatedNode.Running holder) {
    Duration outage = chance.between(timeout.dividedBy(2), timeout.multipliedBy(2));
    List<Runnable> faults =
        List.of(
            () -> pause(holder, outage),
            () -> pause(holder, outage),
            () -> cut(holder, outage, 1),
            () -> cut(holder, outage, 0.6),
            () -> restartCleanly(holder),
            () -> singleton.quit(holder));
    chance.pick(faults).run();
  }

  private void pause(SimulatedNode.Running holder, Duration outage) {
    holder.home.pause();
    cluster.simulation.after(outage, holder.home::resume);
  }

  /** Cuts that share of its links, each direction by itself. */
  private void cut(SimulatedNode.Running holder, Duration outage, double share) {
    for (SimulatedNode other : cluster.nodes()) {
      if (!other.name().equals(holder.name())) {
        if (chance.happens(share)) {
          cluster.network.cutOneWay(holder.name(), other.name());
        }
        if (chance.happens(share)) {
          cluster.network.cutOneWay(other.name(), holder.name());
        }
        cluster.simulation.after(outage, () -> cluster.network.heal(holder.name(), other.name()));
      }
    }
  }

  /** A process that has left never stands again, so it is restarted. */
  private void restartCleanly(SimulatedNode.Running holder) {
    singleton.leave(holder);
    cluster.simulation.after(
        timeout,
        () -> {
          if (holder.home.isAlive()) {
            holder.home.process().crash(SimulatedProcess.Crash.KILL);
            cluster.node(holder.name()).start();
          }
        });
  }

  @Override
  public void act(SimulatedNode.Running at) {
    singleton.send(at);
  }

  @Override
  public BooleanSupplier demandProgress(SimulatedNode.Running at) {
    return CallChecks.untilSuccess(
        cluster,
        at,
        done -> {
          long number = singleton.send(at);
          cluster.simulation.after(
              ANSWER_TIME, () -> done.accept(singleton.taken.contains(number)));
        });
  }

  /** All is checked step by step. */
  @Override
  public void finish() {}
}
