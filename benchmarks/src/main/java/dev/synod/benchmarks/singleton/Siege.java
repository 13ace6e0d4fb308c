package dev.synod.benchmarks.singleton;

import dev.synod.app.local.LocalCluster;
import dev.synod.app.local.LocalNode;
import dev.synod.benchmarks.harness.Driver;
import dev.synod.cluster.Synod;
import dev.synod.cluster.SynodSingleton;
import dev.synod.machine.Applied;
import dev.synod.machine.MachineRef;
import dev.synod.machine.StateMachine;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/**
 * Keeps a singleton on a client that also saturates the voters with commands, while their leader is
 * paused or killed, in turn. The voters stand by to take the singleton over.
 */
public final class Siege {
  private static final int IN_FLIGHT = 1024;
  private static final byte[] COMMAND = new byte[128];
  private static final long MOST_COMMANDS_PER_SECOND = 2_000_000;
  private static final Duration CALL_TIMEOUT = Duration.ofSeconds(30);
  private static final double PAUSE_SECONDS = 3;
  private static final String NAME = "besieged";

  /** In the client's JVM. */
  private static final AtomicLong COMMANDS = new AtomicLong();

  private static final AtomicLong FAILURES = new AtomicLong();

  /** The singleton was kept if its token at the end is the one that it started with. */
  public record Result(
      double seconds,
      int pauses,
      int kills,
      double commandsPerSecond,
      long failedCalls,
      boolean kept) {}

  private static final class Count implements StateMachine<Long, byte[], Long> {
    @Override
    public Long emptyState() {
      return 0L;
    }

    @Override
    public Applied<Long, Long> apply(Long count, byte[] command) {
      return Applied.of(count + 1, count);
    }
  }

  private Siege() {}

  public static Result run(double seconds, double betweenElections)
      throws IOException, InterruptedException {
    try (var stage = new Stage()) {
      LocalCluster cluster = stage.cluster;
      LocalNode holder = cluster.addClient("holder");
      cluster.configure(Setup.SYNOD_SINGLETON.settings());
      cluster.onStart(Siege::counter);
      cluster.start(cluster.nodes());
      cluster.awaitReady();
      holder.get(Siege::stand);
      LocalCluster.await("the singleton", () -> holder.get(Siege::token) > 0);
      long token = holder.get(Siege::token);
      cluster.nodes().forEach(node -> node.get(Siege::stand));
      cluster.onStart(Siege::stand);

      long start = System.nanoTime();
      holder.get(system -> startLoad(system, seconds));
      int elections = 0;
      while ((System.nanoTime() - start) / 1e9 + 2 * betweenElections < seconds
          && holder.get(Siege::token) == token) {
        Driver.pause(betweenElections);
        unseatLeader(cluster, elections++ % 2 == 0);
      }
      if (holder.get(Siege::token) == token) {
        Driver.pause(Math.max(0, seconds - (System.nanoTime() - start) / 1e9));
      }
      double lasted = (System.nanoTime() - start) / 1e9;
      return new Result(
          lasted,
          (elections + 1) / 2,
          elections / 2,
          holder.get(system -> COMMANDS.get()) / Math.min(lasted, seconds),
          holder.get(system -> FAILURES.get()),
          holder.get(Siege::token) == token);
    }
  }

  private static void unseatLeader(LocalCluster cluster, boolean byPause)
      throws InterruptedException {
    LocalNode leader = cluster.leader();
    if (byPause) {
      leader.pause();
      Driver.pause(PAUSE_SECONDS);
      leader.resume();
    } else {
      leader.kill();
      cluster.start(leader);
    }
    cluster.awaitReady();
  }

  private static boolean stand(ActorSystem<?> system) {
    return SynodSingleton.get(system).init(NAME, token -> Behaviors.ignore()) != null;
  }

  private static long token(ActorSystem<?> system) {
    return Synod.get(system).fencingToken("synod.singleton/" + NAME).orElse(0);
  }

  private static MachineRef<byte[], Long> counter(ActorSystem<?> system) {
    return Synod.get(system).init("count", new Count());
  }

  private static boolean startLoad(ActorSystem<?> system, double seconds) {
    MachineRef<byte[], Long> counter = counter(system);
    long end = System.nanoTime() + (long) (seconds * 1e9);
    var window = new Semaphore(IN_FLIGHT);
    Runnable load =
        () -> {
          for (long sent = 0;
              sent < seconds * MOST_COMMANDS_PER_SECOND && System.nanoTime() - end < 0;
              sent++) {
            window.acquireUninterruptibly();
            counter
                .ask(COMMAND, CALL_TIMEOUT)
                .whenComplete(
                    (count, failure) -> {
                      (failure == null ? COMMANDS : FAILURES).incrementAndGet();
                      window.release();
                    });
          }
        };
    new Thread(load, "load").start();
    return true;
  }
}
