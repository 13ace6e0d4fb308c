package dev.synod.internal.client;

import java.util.concurrent.atomic.AtomicLong;

/**
 * Bytes that a node's machines share. None may hold more than a multiple of what is still free, so
 * a greedy one leaves room for the others. Thread-safe.
 */
public final class Budget {
  private static final int MULTIPLE = 8;

  private final long limit;
  private final AtomicLong used = new AtomicLong();

  Budget(long limit) {
    this.limit = limit;
  }

  /** Whether a machine that holds {@code held} bytes may have {@code more}. */
  public boolean allows(long held, long more) {
    return (held + more) / MULTIPLE <= limit - used.get() - more;
  }

  public void add(long bytes) {
    used.addAndGet(bytes);
  }
}
