package dev.synod.testkit.internal.workloads;

import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.Chance;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;

/**
 * Sets one node's wall clock wrong, by seconds or by years. It also sets all clocks forward
 * together, so that timers fire which are due in hours.
 */
final class WallClocks {
  private static final Duration TEN_YEARS = Duration.ofDays(3650);
  private static final List<Duration> ERRORS =
      List.of(Duration.ZERO, Duration.ofMillis(1500), Duration.ofHours(1), TEN_YEARS);

  /** Monotonic clocks run at different rates, and carry a silent voter's time forward. */
  private static final Duration SLACK = Duration.ofMinutes(5);

  private final SimulatedCluster cluster;
  private final Chance chance;
  private final Timeline timeline;
  private final Optional<SimulatedNode> faulty;
  private Duration skipped = Duration.ZERO;
  private boolean storm;

  /** The time must stay right only if the one wrong clock is never the only voter's. */
  WallClocks(SimulatedCluster cluster, Timeline timeline, boolean votersStay) {
    this.cluster = cluster;
    this.timeline = timeline;
    chance = cluster.simulation.chance().fork();
    faulty = chance.happens(0.3) ? Optional.of(chance.pick(cluster.nodes())) : Optional.empty();
    if (faulty.isEmpty() || (votersStay && cluster.founders().size() > 1)) {
      timeline.limitTimeTo(() -> rightTime().plus(SLACK));
    }
    changeError();
  }

  void beginStorm() {
    storm = true;
    later();
  }

  /** The wrong clock stays wrong. */
  void beginCalm() {
    storm = false;
  }

  private void later() {
    cluster.simulation.after(
        chance.between(Duration.ZERO, Duration.ofSeconds(1)),
        () -> {
          if (storm) {
            timeline.nextLongTimer().filter(due -> chance.happens(0.5)).ifPresent(this::skipTo);
            changeError();
            later();
          }
        });
  }

  private void skipTo(Instant due) {
    if (due.isAfter(rightTime())) {
      cluster.count("clocks set forward to a timer");
      skipped = skipped.plus(Duration.between(rightTime(), due));
      cluster.nodes().forEach(node -> node.process.setClockError(skipped));
    }
  }

  private void changeError() {
    faulty.ifPresent(
        node -> {
          Duration error = chance.pick(ERRORS).multipliedBy(chance.happens(0.5) ? 1 : -1);
          cluster.count("wall clock set");
          node.process.setClockError(skipped.plus(error));
        });
  }

  private Instant rightTime() {
    return Instant.EPOCH
        .plus(cluster.node("a").process.trueTime(), ChronoUnit.MICROS)
        .plus(skipped);
  }
}
