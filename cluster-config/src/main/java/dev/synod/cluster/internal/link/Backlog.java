package dev.synod.cluster.internal.link;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicLong;

/** Messages that wait for one peer, bounded in bytes. Any thread may add to them. */
final class Backlog<T> {
  /** What a message costs in memory beside its bytes. */
  static final int OVERHEAD_BYTES = 256;

  /** A backlog below this takes a message even when other peers have used up the budget. */
  static final int RESERVED_BYTES = 256 << 10;

  /** The memory for all of a node's backlogs. One of them may take half. */
  static final class Budget {
    private final long limit;
    private final AtomicLong used = new AtomicLong();

    Budget(long limit) {
      this.limit = limit;
    }

    static Budget ofHeap() {
      return new Budget(Math.min(Runtime.getRuntime().maxMemory() / 8, 128 << 20));
    }

    long used() {
      return used.get();
    }
  }

  private record Waiting<T>(T message, int bytes) {}

  private final Budget budget;
  private final Queue<Waiting<T>> waiting = new ArrayDeque<>();
  private long bytes;
  private boolean closed;

  Backlog(Budget budget) {
    this.budget = budget;
  }

  /** Returns false if there is no room. The message is then lost, and its sender will repeat it. */
  synchronized boolean offer(T message, int size) {
    int cost = size + OVERHEAD_BYTES;
    // Counting the newcomer leaves room for votes where a value no longer fits.
    boolean fits = bytes + cost <= budget.limit / 2 && budget.used() + cost <= budget.limit;
    if (closed || !(fits || bytes < RESERVED_BYTES)) {
      return false;
    }
    waiting.add(new Waiting<>(message, cost));
    count(cost);
    return true;
  }

  /** Removes the oldest messages, until they amount to {@code wanted} bytes or none is left. */
  synchronized List<T> take(long wanted) {
    var taken = new ArrayList<T>();
    long freed = 0;
    while (freed < wanted && !waiting.isEmpty()) {
      Waiting<T> next = waiting.remove();
      taken.add(next.message());
      freed += next.bytes();
    }
    count(-freed);
    return taken;
  }

  synchronized boolean isEmpty() {
    return waiting.isEmpty();
  }

  synchronized void clear() {
    waiting.clear();
    count(-bytes);
  }

  synchronized void close() {
    closed = true;
    clear();
  }

  private void count(long change) {
    bytes += change;
    budget.used.addAndGet(change);
  }
}
