package dev.synod.internal.builtin.singleton;

import dev.synod.internal.builtin.lease.LeaseTiming;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/**
 * The keys under {@code synod.singleton}.
 *
 * @param bufferBytes how much may wait for each singleton on each node
 */
public record SingletonSettings(LeaseTiming timing, long bufferBytes) {
  private static final Duration SHORTEST_DEFAULT = Duration.ofMillis(2500);

  /** Short enough to fit, with the time to stop, in one phase of coordinated shutdown. */
  private static final Duration OPERATION_TIMEOUT = Duration.ofSeconds(2);

  private static final int RENEWALS_PER_TIMEOUT = 12;

  /** The holder's four fifths of it are twice the silence after which an election starts. */
  public static Duration timeoutToOutlastElections(Duration suspectAfter) {
    return Collections.max(List.of(SHORTEST_DEFAULT, suspectAfter.multipliedBy(5).dividedBy(2)));
  }

  public static SingletonSettings of(Duration timeout, long bufferBytes) {
    return new SingletonSettings(
        new LeaseTiming(timeout, timeout.dividedBy(RENEWALS_PER_TIMEOUT), OPERATION_TIMEOUT),
        bufferBytes);
  }
}
