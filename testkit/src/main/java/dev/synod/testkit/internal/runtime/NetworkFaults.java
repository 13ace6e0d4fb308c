package dev.synod.testkit.internal.runtime;

import java.time.Duration;

/**
 * How the network treats each message. The numbers are probabilities.
 *
 * @param latency a message takes between a tenth of this and all of it
 * @param reordering that a message takes up to ten times longer, and later ones overtake it
 * @param delay that a message takes up to {@code longDelay}
 * @param echo that a copy arrives after its sender has crashed and restarted
 */
public record NetworkFaults(
    Duration latency,
    double loss,
    double duplication,
    double reordering,
    double delay,
    Duration longDelay,
    double echo) {

  /** Every message arrives once, in order, within a millisecond. */
  public static final NetworkFaults NONE =
      new NetworkFaults(Duration.ofMillis(1), 0, 0, 0, 0, Duration.ofSeconds(1), 0);

  /** A mix in which each fault is absent half of the time, so that none always hides another. */
  public static NetworkFaults random(Chance chance) {
    return new NetworkFaults(
        Duration.ofNanos(100_000L << chance.nextInt(8)),
        sometimes(chance, 0.3),
        sometimes(chance, 0.2),
        sometimes(chance, 0.5),
        sometimes(chance, 0.05),
        chance.between(Duration.ofMillis(100), Duration.ofSeconds(5)),
        sometimes(chance, 0.2));
  }

  private static double sometimes(Chance chance, double most) {
    return chance.happens(0.5) ? chance.nextDouble(0, most) : 0;
  }
}
