package dev.synod.internal.storage;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Knows whether this node can write its disk, even while the writing thread hangs. Thread-safe. */
public final class StorageMonitor {
  private static final String OUTLOOK =
      "The files stay as they are until other voters that hold all of the cluster's data are up"
          + " and sound. This voter then sets them aside, and fetches the state.";

  private final LongSupplier clock;
  private final Duration timeout;
  private final Map<String, Long> waitingSince = new ConcurrentHashMap<>();
  private final Map<String, String> failures = new ConcurrentHashMap<>();
  private final AtomicLong writes = new AtomicLong();
  private volatile @Nullable String lastFailure;
  private volatile Provenance provenance = Provenance.UNKNOWN;
  private final AtomicReference<@Nullable String> damage = new AtomicReference<>();
  private volatile long lastBegun;

  /** A stall cannot have begun before this time. */
  private volatile long soundAt;

  public StorageMonitor(LongSupplier clock, Duration timeout) {
    this.clock = clock;
    this.timeout = timeout;
    lastBegun = clock.getAsLong();
    soundAt = lastBegun;
  }

  public void began(String writer) {
    long now = clock.getAsLong();
    lastBegun = now;
    waitingSince.putIfAbsent(writer, now);
  }

  /** The writer waits no longer, whether or not anything was stored. */
  public void ended(String writer) {
    waitingSince.remove(writer);
  }

  public void stored(String writer) {
    ended(writer);
    soundAt = lastBegun;
    writes.incrementAndGet();
    lastFailure = null;
  }

  public void failed(String part, String reason) {
    failures.put(part, reason);
    lastFailure = reason;
  }

  public void recovered(String part) {
    failures.remove(part);
  }

  /** Set before the voter starts on the files, and whenever they are found still in place. */
  public void opened(Provenance found) {
    provenance = found;
  }

  public Provenance provenance() {
    return provenance;
  }

  /** Something that was durable has changed or gone, so the storage is to be set aside. */
  public void damaged(String reason) {
    damage.compareAndSet(null, reason);
  }

  /** The first damage that was found. */
  public Optional<String> damage() {
    return Optional.ofNullable(damage.get());
  }

  /** The storage has been set aside, and what was wrong with it is past. */
  public void renewed() {
    damage.set(null);
    failures.clear();
    lastFailure = null;
  }

  /** How many writes have succeeded. */
  public long writes() {
    return writes.get();
  }

  /**
   * Whether a writer has waited for the timeout, and nothing has been written in that time. With
   * many machines a write may queue for longer behind a disk that works. Giving up the lead would
   * then only add an election in each of them.
   *
   * <p>It is asked for each message, so it looks at the writers only when one can be overdue.
   */
  public boolean isStalled() {
    long now = clock.getAsLong();
    if (now - soundAt <= timeout.toNanos()) {
      return false;
    }
    long oldest = now;
    for (long since : waitingSince.values()) {
      if (now - since > timeout.toNanos()) {
        return true;
      }
      oldest = since - oldest < 0 ? since : oldest;
    }
    soundAt = oldest;
    return false;
  }

  public boolean canWrite() {
    return failures.isEmpty() && damage.get() == null && !isStalled();
  }

  /** What is wrong. A failure stays on show until something has been written since. */
  public Optional<String> error() {
    if (isStalled()) {
      return Optional.of("storage has not answered for over " + timeout.toMillis() + " ms");
    }
    return damage()
        .map(found -> found + " " + OUTLOOK)
        .or(() -> failures.values().stream().findFirst())
        .or(() -> Optional.ofNullable(lastFailure));
  }
}
