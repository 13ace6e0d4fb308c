package dev.synod.cluster.internal.link;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;

/**
 * The addresses at which a release of format 1 was lately seen. Such a node logs a stack trace for
 * each message that it cannot read, so it is sent one a minute and nothing else.
 *
 * <p>Only the link's receiver changes this, and any thread may ask.
 */
final class OutdatedPeers {
  /** Short, since a node that has been upgraded need not say so to a client. */
  static final Duration REMEMBERED = Duration.ofSeconds(5);

  static final Duration BETWEEN_REFUSALS = Duration.ofMinutes(1);

  private record Sighting(long seenAt, long refusedAt) {}

  private final LongSupplier clock;
  private final Map<String, Sighting> byAddress = new ConcurrentHashMap<>();

  OutdatedPeers(LongSupplier clock) {
    this.clock = clock;
  }

  /** Returns whether that node is due a refusal. */
  boolean seen(String address) {
    long now = clock.getAsLong();
    byAddress.values().removeIf(old -> now - old.seenAt() >= BETWEEN_REFUSALS.toNanos());
    Sighting last = byAddress.get(address);
    if (last != null && now - last.refusedAt() < BETWEEN_REFUSALS.toNanos()) {
      byAddress.put(address, new Sighting(now, last.refusedAt()));
      return false;
    }
    byAddress.put(address, new Sighting(now, now));
    return true;
  }

  void upgraded(String address) {
    byAddress.remove(address);
  }

  boolean contains(String address) {
    Sighting last = byAddress.get(address);
    return last != null && clock.getAsLong() - last.seenAt() < REMEMBERED.toNanos();
  }
}
