package dev.synod.testkit.internal.workloads;

import dev.synod.internal.builtin.lease.LeaseTiming;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.Chance;
import dev.synod.testkit.internal.runtime.Lane;
import dev.synod.testkit.internal.workloads.LeaseProperties.Contender;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Every process competes for one lease, on clocks that differ as much as leases allow. Each also
 * keeps a lease of its own, whose renewals would keep a forgotten grant alive for ever.
 */
public final class LeaseWorkload implements Workload {
  public static final Duration LONGEST_TIMEOUT = Duration.ofMillis(1300);

  private static final String SHARED = "shared";
  private static final Duration PATIENT = Duration.ofSeconds(5);
  private static final Duration EAGER_INTERVAL = Duration.ofMillis(100);

  private final SimulatedCluster cluster;
  private final Chance chance;
  private final LeaseProperties properties;
  private final Duration timeout;
  private final long lastOutage;
  private final double eagernessToRelease;
  private final List<Contender> contenders = new ArrayList<>();
  private boolean calm;
  private long nextOutage;

  /** Create it after the clock rates are set, and before any node starts. */
  public LeaseWorkload(SimulatedCluster cluster, Duration storm) {
    this.cluster = cluster;
    chance = cluster.simulation.chance().fork();
    lastOutage = storm.minus(LONGEST_TIMEOUT).toNanos();
    properties = new LeaseProperties(cluster);
    timeout = chance.between(Duration.ofSeconds(1), LONGEST_TIMEOUT);
    eagernessToRelease = chance.pick(List.of(0.0, 0.1, 0.5));
    double fastest = Math.sqrt(LeaseTiming.MAX_CLOCK_RATIO);
    cluster
        .nodes()
        .forEach(node -> node.process.setClockRate(chance.happens(0.5) ? fastest : 1 / fastest));
    cluster.onStart(this::start);
    if (chance.happens(0.15)) {
      cluster.simulation.after(
          timeout.dividedBy(2), () -> hideRenewalsFromLeader(timeout.multipliedBy(3)));
    }
  }

  private void start(SimulatedNode.Running at) {
    if (calm) {
      return;
    }
    compete(newContender(at, CallChecks.randomTimeout(chance)));
    if (chance.happens(0.5)) {
      properties.contender(at, "kept by " + at.name(), timing(PATIENT)).acquire();
    }
  }

  private Contender newContender(SimulatedNode.Running at, Duration operationTimeout) {
    Contender contender = properties.contender(at, SHARED, timing(operationTimeout));
    contenders.add(contender);
    return contender;
  }

  private LeaseTiming timing(Duration operationTimeout) {
    return new LeaseTiming(timeout, timeout.dividedBy(3), operationTimeout);
  }

  /** Does not wait for its calls, so that a release often finds an acquire pending. */
  private void compete(Contender contender) {
    cluster.simulation.after(
        chance.between(Duration.ZERO, timeout.dividedBy(2)),
        () -> {
          if (!calm && contender.at.home.isAlive()) {
            if (contender.holds() && chance.happens(0.4)) {
              outlast(contender.at);
            } else if (chance.happens(eagernessToRelease)) {
              contender.release();
            } else {
              contender.acquire();
            }
            compete(contender);
          }
        });
  }

  /** A second owner in the same process, which changes its mind at once. */
  @Override
  public void act(SimulatedNode.Running at) {
    Contender hasty = newContender(at, CallChecks.randomTimeout(chance));
    hasty.acquire();
    hasty.release();
  }

  /** Few faults last a whole timeout, and few rivals ask at the very moment of expiry. */
  private void outlast(SimulatedNode.Running holder) {
    long now = cluster.simulation.now();
    if (now < nextOutage || now > lastOutage) {
      return;
    }
    Duration outage = timeout.multipliedBy(2);
    nextOutage = now + outage.toNanos();
    List<Runnable> outages =
        List.of(
            () -> pause(holder, outage),
            () -> cutOff(holder, outage),
            () -> delayReplyAndCutOff(holder, outage),
            () -> hideRenewalsFromLeader(outage));
    chance.pick(outages).run();
    Contender eager = newContender(chance.pick(cluster.running()), timeout);
    for (Duration wait = timeout; wait.compareTo(outage) < 0; wait = wait.plus(EAGER_INTERVAL)) {
      cluster.simulation.after(
          wait,
          () -> {
            if (!calm) {
              eager.acquire();
            }
          });
    }
  }

  private void pause(SimulatedNode.Running holder, Duration outage) {
    holder.home.pause();
    cluster.simulation.after(outage, holder.home::resume);
  }

  private void cutOff(SimulatedNode.Running holder, Duration outage) {
    cluster.network.partition(List.of(holder.name()));
    cluster.simulation.after(outage, cluster.network::heal);
  }

  private void delayReplyAndCutOff(SimulatedNode.Running holder, Duration outage) {
    Duration delay = chance.between(timeout.dividedBy(2), timeout.multipliedBy(3).dividedBy(4));
    holder.home.stall(Lane.MACHINES, delay);
    cluster.simulation.after(delay.minusMillis(10), () -> cutOff(holder, outage.minus(delay)));
  }

  /** The leader then proposes to expire a session that has been renewed. */
  private void hideRenewalsFromLeader(Duration outage) {
    cluster.running().stream()
        .flatMap(at -> at.node.status().leader().stream())
        .findFirst()
        .flatMap(leader -> cluster.node(leader).running())
        .ifPresent(leader -> leader.home.stall(Lane.MACHINES, outage));
  }

  /** Once those who know that they hold it let go, the lease must be free for each node in turn. */
  @Override
  public BooleanSupplier demandProgress(SimulatedNode.Running at) {
    calm = true;
    contenders.stream().filter(contender -> contender.at.equals(at)).forEach(Contender::release);
    Contender last = properties.contender(at, SHARED, timing(PATIENT));
    return CallChecks.untilSuccess(cluster, at, done -> takeTurn(last, done));
  }

  private static void takeTurn(Contender contender, Consumer<Boolean> done) {
    contender
        .acquire()
        .whenComplete(
            (acquired, failure) -> {
              contender.release();
              done.accept(failure == null && acquired);
            });
  }

  /** All is checked step by step. */
  @Override
  public void finish() {}
}
