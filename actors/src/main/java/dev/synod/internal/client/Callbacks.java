package dev.synod.internal.client;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/**
 * Completes settled calls away from Synod's own threads, since completing runs users' callbacks.
 * One thread does it, in order, and another joins whenever those at work fall behind. Thread-safe.
 */
final class Callbacks {
  private static final int MAX_THREADS = 1024;

  private final Executor executor;
  private final Consumer<Call> completion;
  private final Runnable afterwards;
  private final Queue<Call> settled = new ConcurrentLinkedQueue<>();
  private final AtomicInteger threads = new AtomicInteger();
  private volatile long looks;

  Callbacks(Executor executor, Consumer<Call> completion, Runnable afterwards) {
    this.afterwards = afterwards;
    this.executor = executor;
    this.completion = completion;
  }

  void add(Call call) {
    call.settledAtLook = looks;
    settled.add(call);
  }

  void start() {
    if (!settled.isEmpty() && threads.compareAndSet(0, 1)) {
      executor.execute(this::drain);
    }
  }

  /** Called periodically, by one thread. */
  @SuppressWarnings("NonAtomicVolatileUpdate") // Only that thread writes it.
  void relieveIfStuck() {
    Call first = settled.peek();
    if (first != null && first.settledAtLook < looks && threads.get() < MAX_THREADS) {
      threads.incrementAndGet();
      executor.execute(this::drain);
    }
    looks++;
  }

  private void drain() {
    try {
      for (Call call = settled.poll(); call != null; call = settled.poll()) {
        completion.accept(call);
      }
    } finally {
      threads.decrementAndGet();
      start();
    }
    afterwards.run();
  }
}
