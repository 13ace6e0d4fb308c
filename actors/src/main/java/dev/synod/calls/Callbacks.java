package dev.synod.calls;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Completes settled calls away from Synod's own threads, since completing runs users' callbacks.
 * One thread does it, in order, and another joins whenever those at work are stuck. Thread-safe.
 */
final class Callbacks {
  private static final int MAX_THREADS = 64;

  private final Executor executor;
  private final Consumer<Call> completion;
  private final Runnable afterwards;
  private final Queue<Call> settled = new ConcurrentLinkedQueue<>();
  private final AtomicInteger threads = new AtomicInteger();
  private @Nullable Call firstAtLastLook;

  Callbacks(Executor executor, Consumer<Call> completion, Runnable afterwards) {
    this.afterwards = afterwards;
    this.executor = executor;
    this.completion = completion;
  }

  void add(Call call) {
    settled.add(call);
  }

  void start() {
    if (!settled.isEmpty() && threads.compareAndSet(0, 1)) {
      executor.execute(this::drain);
    }
  }

  /** Called periodically, by one thread. */
  @SuppressWarnings("ReferenceEquality") // The very same call is still waiting.
  void relieveIfStuck() {
    Call first = settled.peek();
    if (first != null && first == firstAtLastLook && threads.get() < MAX_THREADS) {
      threads.incrementAndGet();
      executor.execute(this::drain);
    }
    firstAtLastLook = first;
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
