package dev.synod.benchmarks.node;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.Recorder;
import org.jspecify.annotations.Nullable;

/** A closed loop that keeps a fixed number of calls in flight. The first failure ends it. */
public final class Load {
  private static final int STALL_SECONDS = 60;

  private final byte[] noise = new byte[4 << 20];
  private final Recorder latencyNanos = new Recorder(3);
  private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
  private final AtomicLong started = new AtomicLong();
  private final List<Thread> threads;
  private final Operation operation;
  private final Workload workload;
  private final long limit;
  private final Semaphore slots;
  private volatile boolean stopping;
  private long sampledAt;

  /** Starts a load that ends when it is stopped, or after {@code limit} calls. */
  Load(Operation operation, Workload workload, long limit) {
    this.operation = operation;
    this.workload = workload;
    this.limit = limit;
    slots = new Semaphore(workload.inFlight());
    new SplittableRandom().nextBytes(noise);
    sampledAt = System.nanoTime();
    threads =
        Stream.generate(() -> new Thread(this::drive, "load")).limit(workload.threads()).toList();
    threads.forEach(Thread::start);
  }

  /** The calls that completed since the last sample. */
  public Sample sample() {
    checkNoFailure();
    Histogram latency = latencyNanos.getIntervalHistogram();
    long previous = sampledAt;
    sampledAt = System.nanoTime();
    return new Sample(
        latency.getTotalCount(),
        (sampledAt - previous) / 1e9,
        latency.getValueAtPercentile(50) / 1e6,
        latency.getValueAtPercentile(99) / 1e6,
        latency.getMaxValue() / 1e6);
  }

  /** Makes no more calls, and then does as {@link #finish}. */
  public long stop() throws InterruptedException, TimeoutException {
    stopping = true;
    return finish();
  }

  /** Waits for the last call, and returns how many were made. */
  public long finish() throws InterruptedException, TimeoutException {
    for (Thread thread : threads) {
      thread.join();
    }
    acquire(workload.inFlight());
    return Math.min(started.get(), limit);
  }

  private void drive() {
    try {
      while (!stopping && started.getAndIncrement() < limit) {
        acquire(1);
        call();
      }
    } catch (InterruptedException | TimeoutException | RuntimeException e) {
      failure.compareAndSet(null, e);
    }
  }

  private void call() {
    int from = ThreadLocalRandom.current().nextInt(noise.length - workload.bytes());
    byte[] payload = Arrays.copyOfRange(noise, from, from + workload.bytes());
    long sent = System.nanoTime();
    operation
        .call(payload)
        .whenComplete(
            (reply, error) -> {
              if (error == null) {
                latencyNanos.recordValue(System.nanoTime() - sent);
              } else {
                failure.compareAndSet(null, error);
              }
              slots.release();
            });
  }

  private void acquire(int count) throws InterruptedException, TimeoutException {
    checkNoFailure();
    if (!slots.tryAcquire(count, STALL_SECONDS, SECONDS)) {
      throw new TimeoutException("No call completed for " + STALL_SECONDS + " s");
    }
    checkNoFailure();
  }

  private void checkNoFailure() {
    Throwable first = failure.get();
    if (first != null) {
      throw new IllegalStateException("A call failed: " + first, first);
    }
  }
}
