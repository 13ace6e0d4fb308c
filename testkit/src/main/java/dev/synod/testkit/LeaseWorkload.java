package dev.synod.testkit;

import dev.synod.lease.LeaseTiming;
import dev.synod.testkit.LeaseProperties.Contender;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Every process competes for one lease, on clocks that differ as much as leases allow. Each also
 * keeps a lease of its own, whose renewals would keep a forgotten grant alive for ever.
 */
final class LeaseWorkload implements Workload {
  private static final String SHARED = "shared";
  private static final Duration PATIENT = Duration.ofSeconds(5);

  private final SimulatedCluster cluster;
  private final Chance chance;
  private final LeaseProperties properties;
  private final Duration timeout;
  private final double eagernessToRelease;
  private final List<Contender> contenders = new ArrayList<>();
  private boolean calm;

  /** Create it after the clock rates are set, and before any node starts. */
  LeaseWorkload(SimulatedCluster cluster) {
    this.cluster = cluster;
    chance = cluster.simulation.chance().fork();
    properties = new LeaseProperties(cluster);
    timeout = Duration.ofMillis(chance.nextInt(1000, 1500));
    eagernessToRelease = chance.pick(List.of(0.0, 0.1, 0.5));
    double fastest = Math.sqrt(LeaseTiming.MAX_CLOCK_RATIO);
    cluster
        .nodes()
        .forEach(node -> node.process.setClockRate(chance.happens(0.5) ? fastest : 1 / fastest));
    cluster.onStart(this::start);
  }

  private void start(SimulatedNode.Running at) {
    if (calm) {
      return;
    }
    compete(newContender(at));
    if (chance.happens(0.5)) {
      properties.contender(at, "kept by " + at.name(), timing(PATIENT)).acquire();
    }
  }

  private Contender newContender(SimulatedNode.Running at) {
    Contender contender =
        properties.contender(at, SHARED, timing(CallChecks.randomTimeout(chance)));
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
            if (chance.happens(eagernessToRelease)) {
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
    Contender hasty = newContender(at);
    hasty.acquire();
    hasty.release();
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
