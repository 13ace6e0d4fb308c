package dev.synod.cluster.internal.config;

import com.typesafe.config.Config;
import dev.synod.internal.builtin.lease.LeaseTiming;
import dev.synod.internal.builtin.singleton.SingletonSettings;
import java.time.Duration;

/** The keys under {@code synod.lease} and {@code synod.singleton}. */
public final class LeaseConfig {
  private static final String LEASE = "synod.lease";
  private static final String SINGLETON_TIMEOUT = "synod.singleton.heartbeat-timeout";
  private static final String SINGLETON_BUFFER = "synod.singleton.buffer-size";

  private LeaseConfig() {}

  /** Refuses at the start what would otherwise fail at the first lease. */
  public static void check(Config config) {
    lease(config);
    singleton(config);
  }

  /** An interval of zero is left to Synod, since Pekko takes no word in place of a duration. */
  public static LeaseTiming timing(Duration timeout, Duration interval, Duration operationTimeout) {
    return interval.isZero()
        ? LeaseTiming.of(timeout, operationTimeout)
        : new LeaseTiming(timeout, interval, operationTimeout);
  }

  public static LeaseTiming lease(Config config) {
    Config lease = config.getConfig(LEASE);
    try {
      LeaseTiming timing =
          timing(
              lease.getDuration("heartbeat-timeout"),
              lease.getString("heartbeat-interval").isEmpty()
                  ? Duration.ZERO
                  : lease.getDuration("heartbeat-interval"),
              lease.getDuration("lease-operation-timeout"));
      if (timing.interval().equals(timing.timeout().dividedBy(2))) {
        throw SynodSettings.bad(
            LEASE + ".heartbeat-interval",
            "Pekko wants less than half of heartbeat-timeout. Lower it, or leave it out.");
      }
      return timing;
    } catch (IllegalArgumentException e) {
      throw SynodSettings.bad(LEASE, String.valueOf(e.getMessage()));
    }
  }

  public static SingletonSettings singleton(Config config) {
    long bufferBytes = config.getBytes(SINGLETON_BUFFER);
    try {
      return SingletonSettings.of(
          config.getString(SINGLETON_TIMEOUT).equals("auto")
              ? SingletonSettings.timeoutToOutlastElections(
                  config.getDuration("synod.suspect-after"))
              : config.getDuration(SINGLETON_TIMEOUT),
          bufferBytes);
    } catch (IllegalArgumentException e) {
      throw SynodSettings.bad(SINGLETON_TIMEOUT, String.valueOf(e.getMessage()));
    }
  }
}
