package dev.synod.cluster.internal.lifecycle;

import com.typesafe.config.Config;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.pekko.dispatch.DispatcherPrerequisites;
import org.apache.pekko.dispatch.ExecutorServiceConfigurator;
import org.apache.pekko.dispatch.ExecutorServiceFactory;
import org.apache.pekko.dispatch.MonitorableThreadFactory;

/**
 * Runs users' code. No task waits for another, since a thread is on its way whenever one is queued.
 * But only one is, so a burst of short tasks wakes a few threads, and not one for each.
 */
public final class ElasticPool extends ThreadPoolExecutor {
  /** The pool as the executor of a dispatcher. */
  public static final class Configurator extends ExecutorServiceConfigurator {
    public Configurator(Config config, DispatcherPrerequisites prerequisites) {
      super(config, prerequisites);
    }

    @Override
    public ExecutorServiceFactory createExecutorServiceFactory(String id, ThreadFactory threads) {
      ThreadFactory named =
          threads instanceof MonitorableThreadFactory pekko
              ? pekko.withName(pekko.name() + "-" + id)
              : threads;
      return () -> new ElasticPool(named);
    }
  }

  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean threadOnItsWay = new AtomicBoolean();

  ElasticPool(ThreadFactory threads) {
    super(0, Integer.MAX_VALUE, 1, TimeUnit.MINUTES, new SynchronousQueue<>(), threads);
  }

  @Override
  public void execute(Runnable task) {
    tasks.add(task);
    sendForThread();
  }

  private void sendForThread() {
    if (!tasks.isEmpty() && threadOnItsWay.compareAndSet(false, true)) {
      try {
        super.execute(this::work);
      } catch (RuntimeException | Error noThread) {
        threadOnItsWay.set(false);
        throw noThread;
      }
    }
  }

  private void work() {
    threadOnItsWay.set(false);
    for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
      sendForThread();
      task.run();
    }
  }
}
