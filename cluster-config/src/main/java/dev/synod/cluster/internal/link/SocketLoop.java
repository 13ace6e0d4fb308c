package dev.synod.cluster.internal.link;

import com.typesafe.config.Config;
import io.netty.channel.EventLoop;
import io.netty.channel.nio.NioEventLoopGroup;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import org.apache.pekko.actor.AbstractActor;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.Props;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.apache.pekko.dispatch.DispatcherPrerequisites;
import org.apache.pekko.dispatch.ExecutorServiceConfigurator;
import org.apache.pekko.dispatch.ExecutorServiceFactory;
import org.apache.pekko.dispatch.MonitorableThreadFactory;
import org.jspecify.annotations.Nullable;

/**
 * One thread that runs a dispatcher's actors and serves sockets between their turns. A message is
 * then read, handled and answered with no hand-off from thread to thread.
 */
final class SocketLoop extends NioEventLoopGroup {
  private static final ThreadLocal<@Nullable SocketLoop> CURRENT = new ThreadLocal<>();

  private final EventLoop events = next();

  SocketLoop(ThreadFactory threads, String name) {
    super(
        1,
        threads instanceof MonitorableThreadFactory named
            ? named.withName(named.name() + "-" + name)
            : threads);
    events.execute(() -> CURRENT.set(this));
  }

  /** The loop of a dispatcher. It lasts until the system stops, and has run {@code onStop}. */
  static CompletableFuture<SocketLoop> of(
      ExtendedActorSystem system, String dispatcher, Runnable onStop) {
    var found = new CompletableFuture<SocketLoop>();
    system.systemActorOf(
        Props.create(Resident.class, () -> new Resident(system, dispatcher, found, onStop))
            .withDispatcher(dispatcher),
        "synod-sockets-" + dispatcher);
    return found;
  }

  EventLoop events() {
    return events;
  }

  /** Netty would log a fatal error and go on, where Pekko means to stop the JVM. */
  static void escalate(Throwable fatal) {
    Thread thread = Thread.currentThread();
    thread.getUncaughtExceptionHandler().uncaughtException(thread, fatal);
  }

  @Override
  public void execute(Runnable task) {
    events.execute(
        () -> {
          try {
            task.run();
          } catch (Throwable fatal) {
            escalate(fatal);
          }
        });
  }

  /** Netty's own would refuse the tasks with which it closes its sockets. */
  @Override
  @SuppressWarnings("deprecation")
  public void shutdown() {
    var unused = shutdownGracefully(0, 0, TimeUnit.SECONDS);
  }

  /** Runs the task after those that wait already, unless the loop has ended. */
  void post(Runnable task) {
    try {
      execute(task);
    } catch (RejectedExecutionException ended) {
      // It closed its sockets as it ended, so nothing is left to do.
    }
  }

  /** The value of {@code synod.link.executor}. */
  static final class Configurator extends ExecutorServiceConfigurator {
    Configurator(Config config, DispatcherPrerequisites prerequisites) {
      super(config, prerequisites);
    }

    @Override
    public ExecutorServiceFactory createExecutorServiceFactory(String id, ThreadFactory threads) {
      return () -> new SocketLoop(threads, id);
    }
  }

  /** Pekko shuts down the executor of a dispatcher that has no actor. */
  private static final class Resident extends AbstractActor {
    private final @Nullable SocketLoop shared = CURRENT.get();
    private final SocketLoop loop;
    private final Runnable onStop;

    Resident(
        ExtendedActorSystem system,
        String dispatcher,
        CompletableFuture<SocketLoop> found,
        Runnable onStop) {
      // The host may have given the dispatcher another executor.
      loop =
          shared != null ? shared : new SocketLoop(system.threadFactory(), dispatcher + "-sockets");
      this.onStop = onStop;
      found.complete(loop);
    }

    @Override
    public Receive createReceive() {
      return emptyBehavior();
    }

    @Override
    public void postStop() {
      loop.post(onStop);
      if (shared == null) {
        loop.shutdown();
      }
    }
  }
}
