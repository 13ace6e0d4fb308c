package dev.synod.app;

import com.typesafe.config.Config;
import dev.synod.cluster.Synod;
import dev.synod.status.NodeStatus;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.pekko.actor.CoordinatedShutdown;
import org.apache.pekko.actor.typed.ActorSystem;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "node", description = "Run a stand-alone voter, such as a tie-breaker.")
final class NodeCommand implements Callable<Integer> {
  @Mixin private final ConfigFile file = new ConfigFile();
  @Mixin private final Output output = new Output();

  @Override
  public Integer call() throws InterruptedException {
    ActorSystem<Void> system = ConfigFile.start(withOwnAddress(file.read()));
    var terminated = new CountDownLatch(1);
    system.getWhenTerminated().thenRun(terminated::countDown);
    var shutdown = CoordinatedShutdown.get(system);
    String printed = "";
    do {
      NodeStatus status = Synod.get(system).status();
      String line =
          "Node %s at %s: %s"
              .formatted(
                  status.nodeId().orElseThrow(),
                  system.address().hostPort(),
                  StatusCommand.condition(status));
      if (!line.equals(printed) && shutdown.getShutdownReason().isEmpty()) {
        output.result(status, List.of(line));
        printed = line;
      }
    } while (!terminated.await(200, TimeUnit.MILLISECONDS));
    if (shutdown.getShutdownReason().equals(Optional.of(CoordinatedShutdown.jvmExitReason()))) {
      return Exit.OK.code();
    }
    throw new Failure(Exit.FAILED, "The actor system has terminated. The log says why.");
  }

  /** A node listens where {@code synod.voters} says that it is, unless its file says otherwise. */
  private static Config withOwnAddress(Config config) {
    if (!config.hasPath(ConfigFile.NODE_ID)) {
      throw new Failure(
          Exit.BAD_INPUT, ConfigFile.NODE_ID + " is not set. Say which of synod.voters this is.");
    }
    URI own = ConfigFile.voters(config).get(config.getString(ConfigFile.NODE_ID).strip());
    // Without an address Synod refuses to start, and says why.
    return config.withFallback(
        own == null
            ? ConfigFile.listenOn("127.0.0.1", 0)
            : ConfigFile.listenOn(own.getHost(), own.getPort()));
  }
}
