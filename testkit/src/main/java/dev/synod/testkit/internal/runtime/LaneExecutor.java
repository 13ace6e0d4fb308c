package dev.synod.testkit.internal.runtime;

import com.typesafe.config.Config;
import java.util.List;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import org.apache.pekko.dispatch.DispatcherPrerequisites;
import org.apache.pekko.dispatch.ExecutorServiceConfigurator;
import org.apache.pekko.dispatch.ExecutorServiceFactory;

/** Takes the place of a dispatcher's thread pool. It has no thread, so nothing to shut down. */
final class LaneExecutor extends AbstractExecutorService {
  /** Named in the configuration, and created by Pekko. */
  static final class Configurator extends ExecutorServiceConfigurator {
    private final LaneExecutor executor;

    Configurator(Config config, DispatcherPrerequisites prerequisites) {
      super(config, prerequisites);
      executor =
          new LaneExecutor(
              ActorHost.of(prerequisites.settings()), config.getEnum(Lane.class, "lane"));
    }

    @Override
    public ExecutorServiceFactory createExecutorServiceFactory(String id, ThreadFactory threads) {
      return () -> executor;
    }
  }

  private final ActorHost host;
  private final Lane lane;

  private LaneExecutor(ActorHost host, Lane lane) {
    this.host = host;
    this.lane = lane;
  }

  @Override
  public void execute(Runnable task) {
    host.submit(lane, task);
  }

  @Override
  public void shutdown() {}

  @Override
  public List<Runnable> shutdownNow() {
    return List.of();
  }

  @Override
  public boolean isShutdown() {
    return false;
  }

  @Override
  public boolean isTerminated() {
    return false;
  }

  @Override
  public boolean awaitTermination(long timeout, TimeUnit unit) {
    return false;
  }
}
