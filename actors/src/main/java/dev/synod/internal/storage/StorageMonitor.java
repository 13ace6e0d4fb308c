package dev.synod.internal.storage;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Knows whether this node can write its disk, even while the writing thread hangs. Thread-safe. */
public final class StorageMonitor {
  private final LongSupplier clock;
  private final Duration timeout;
  private final Map<String, Long> waitingSince = new ConcurrentHashMap<>();
  private final Map<String, String> failures = new ConcurrentHashMap<>();
  private final AtomicLong writes = new AtomicLong();
  private volatile @Nullable String lastFailure;

  public StorageMonitor(LongSupplier clock, Duration timeout) {
    this.clock = clock;
    this.timeout = timeout;
  }

  public void began(String writer) {
    waitingSince.putIfAbsent(writer, clock.getAsLong());
  }

  /** The writer waits no longer, whether or not anything was stored. */
  public void ended(String writer) {
    waitingSince.remove(writer);
  }

  public void stored(String writer) {
    ended(writer);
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

  /** How many writes have succeeded. */
  public long writes() {
    return writes.get();
  }

  public boolean isStalled() {
    long now = clock.getAsLong();
    for (long since : waitingSince.values()) {
      if (now - since > timeout.toNanos()) {
        return true;
      }
    }
    return false;
  }

  public boolean canWrite() {
    return failures.isEmpty() && !isStalled();
  }

  /** What is wrong. A failure stays on show until something has been written since. */
  public Optional<String> error() {
    if (isStalled()) {
      return Optional.of("storage has not answered for over " + timeout.toMillis() + " ms");
    }
    return failures.values().stream().findFirst().or(() -> Optional.ofNullable(lastFailure));
  }
}
