package dev.synod.internal.events;

import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * Divides {@code synod.event-memory} among a node's buffers: when it runs out, the largest loses
 * its oldest events. It is the lock of them all, since that one's replica may be idle, or hang.
 */
public final class EventMemory {
  /** The search for the largest buffer frees this fraction of it, and so is rare. */
  private static final int TRIM_STEP = 16;

  private final long limit;
  private final Set<EventBuffer> buffers = new LinkedHashSet<>();
  private long used;

  public EventMemory(long limit) {
    this.limit = limit;
  }

  public synchronized long used() {
    return used;
  }

  /** The caller holds the lock. */
  void resized(EventBuffer buffer, long change) {
    used += change;
    if (buffer.bytes() == 0) {
      buffers.remove(buffer);
    } else if (buffer.bytes() == change) {
      buffers.add(buffer);
    }
    while (change > 0 && used > limit) {
      EventBuffer largest = Collections.max(buffers, Comparator.comparingLong(EventBuffer::bytes));
      largest.trimTo(largest.bytes() - largest.bytes() / TRIM_STEP - 1);
    }
  }
}
