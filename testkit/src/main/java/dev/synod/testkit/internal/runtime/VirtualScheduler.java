package dev.synod.testkit.internal.runtime;

import com.typesafe.config.Config;
import java.util.concurrent.ThreadFactory;
import java.util.function.Supplier;
import org.apache.pekko.actor.AbstractScheduler;
import org.apache.pekko.actor.Cancellable;
import org.apache.pekko.event.LoggingAdapter;
import org.jspecify.annotations.Nullable;
import scala.concurrent.ExecutionContext;
import scala.concurrent.duration.FiniteDuration;

/** Pekko's scheduler in virtual time. A timer belongs to the incarnation that sets it. */
final class VirtualScheduler extends AbstractScheduler {
  private static final long ONCE = 0;

  private @Nullable Supplier<@Nullable Incarnation> caller;

  /** Named in the configuration, and created by Pekko. */
  VirtualScheduler(Config config, LoggingAdapter log, ThreadFactory threads) {}

  void findCallerWith(Supplier<@Nullable Incarnation> caller) {
    this.caller = caller;
  }

  @Override
  public Cancellable scheduleOnce(FiniteDuration delay, Runnable task, ExecutionContext executor) {
    return start(delay, ONCE, task, executor);
  }

  @Override
  @SuppressWarnings("deprecation") // Pekko routes scheduleAtFixedRate through this method.
  public Cancellable schedule(
      FiniteDuration delay, FiniteDuration interval, Runnable task, ExecutionContext executor) {
    return start(delay, Math.max(1, interval.toNanos()), task, executor);
  }

  @Override
  public double maxFrequency() {
    return 1_000;
  }

  private Cancellable start(
      FiniteDuration delay, long interval, Runnable task, ExecutionContext executor) {
    if (caller == null) {
      // Housekeeping of the starting system, such as the caches of Pekko Cluster's serializers.
      return Cancellable.alreadyCancelled();
    }
    Incarnation owner = caller.get();
    if (owner == null) {
      throw new IllegalStateException(
          "only a simulated process can set a timer; call through Incarnation.executor");
    }
    var timer = new Timer(owner, delay.toNanos(), interval, () -> executor.execute(task));
    owner.schedule(delay.toNanos(), timer);
    return timer;
  }

  static final class Timer implements Cancellable, Runnable {
    private final Incarnation owner;
    private final long interval;
    private long due;
    private @Nullable Runnable task;
    private boolean cancelled;

    private Timer(Incarnation owner, long delay, long interval, Runnable task) {
      this.owner = owner;
      this.interval = interval;
      this.task = task;
      due = owner.nanoTime() + delay;
    }

    @Override
    public void run() {
      Runnable firing = task;
      if (firing == null) {
        return;
      }
      if (interval == ONCE) {
        task = null;
      } else {
        due += interval;
        owner.schedule(due - owner.nanoTime(), this);
      }
      firing.run();
    }

    @Override
    public boolean cancel() {
      if (task == null) {
        return false;
      }
      task = null;
      cancelled = true;
      return true;
    }

    @Override
    public boolean isCancelled() {
      return cancelled;
    }
  }
}
