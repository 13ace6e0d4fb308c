package dev.synod.testkit.internal.runtime;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.synod.internal.Tuning;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Begins one simulation after another, on one thread. It holds only memory, so there is nothing to
 * close. Give each thread its own.
 *
 * <p>A run repeats exactly if the code under test takes time and randomness from its {@link
 * Incarnation}, starts no thread, and never iterates in an order that depends on identity hashes,
 * actor references or {@code Set.of}. Pekko's back-off supervision qualifies only with a random
 * factor of 0, and its restart limits, which read the real clock, do not.
 */
public final class SimulatedRuntime {
  /**
   * An actor system is slow to start, but never frees a plugin or a crashed actor. So it serves
   * about this many incarnations, and is then left to the garbage collector.
   */
  private static final int INCARNATIONS_PER_SYSTEM = 128;

  private final Config config;
  private final Tuning defaults;
  private final StoragePlugins.Catalog storage;
  private @Nullable ActorHost host;
  private @Nullable Simulation latest;

  /** Takes settings, such as serializers, to lay over the class path's reference.conf files. */
  public SimulatedRuntime(Config settings) {
    Config merged = ConfigFactory.parseResources(SimulatedRuntime.class, "runtime.conf");
    for (Lane lane : Lane.values()) {
      merged =
          merged.withFallback(
              ConfigFactory.parseMap(Map.of("lane", lane.name())).atKey(lane.dispatcherId()));
    }
    config =
        merged
            .withFallback(settings)
            .withFallback(ConfigFactory.defaultReferenceUnresolved())
            .resolve();
    storage = new StoragePlugins.Catalog(config);
    defaults = Tuning.from(ConfigFactory.defaultReference());
  }

  /** Synod's default timeouts and limits. */
  public Tuning defaults() {
    return defaults;
  }

  /** Ends the previous simulation, whose trace and counters stay readable, and begins another. */
  public Simulation begin(long seed, boolean keepTrace) {
    if (latest != null) {
      latest.end();
    }
    if (host == null || !host.isIntact() || host.incarnations() >= INCARNATIONS_PER_SYSTEM) {
      host = new ActorHost(config, storage);
    }
    host.settle();
    latest = new Simulation(host, seed, keepTrace);
    return latest;
  }
}
