package dev.synod.app;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.synod.cluster.Synod;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.DatagramSocket;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.URI;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import org.apache.pekko.actor.typed.ActorSystem;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options of a command that joins a running cluster for a moment, as a client node. */
final class Client {
  private static final Config QUIET =
      ConfigFactory.parseString(
          """
          pekko.actor.provider = remote
          pekko.remote.warn-about-direct-use = off
          pekko.loglevel = ERROR
          pekko.remote.artery.advanced.shutdown-flush-timeout = 100ms
          """);

  @Mixin private final ConfigFile file = new ConfigFile();

  @Option(
      names = "--host",
      description =
          "Where the voters can reach this command. Default: the local address that routes to them.")
  private @Nullable String host;

  @Option(names = "--port", description = "The port to listen on. Default: any free one.")
  private int port;

  /** Gives the work a running client, and the ids in the file's {@code synod.voters}. */
  <T> T run(BiFunction<Synod, Set<String>, T> work) {
    return runInSystem((system, voters) -> work.apply(Synod.get(system), voters));
  }

  <T> T runInSystem(BiFunction<ActorSystem<?>, Set<String>, T> work) {
    Config config = file.read();
    // A voter's own file will do: its identity, ports and application are left out.
    Config shared =
        config
            .withOnlyPath("synod")
            .withoutPath(ConfigFile.NODE_ID)
            .withFallback(config.withOnlyPath("pekko.remote"))
            .withoutPath("pekko.remote.artery.bind");
    Config listening = ConfigFile.listenOn(host != null ? host : routeToVoters(config), port);
    ActorSystem<Void> system = ConfigFile.start(listening.withFallback(QUIET).withFallback(shared));
    try {
      return work.apply(system, ConfigFile.voters(config).keySet());
    } finally {
      system.terminate();
      system.getWhenTerminated().toCompletableFuture().join();
    }
  }

  /** Voters answer over a connection of their own, so the client needs an address they can use. */
  private static String routeToVoters(Config config) {
    return ConfigFile.voters(config).values().stream()
        .flatMap(voter -> routeTo(voter).stream())
        .findFirst()
        .orElse("127.0.0.1");
  }

  private static Optional<String> routeTo(URI voter) {
    try {
      InetAddress remote = InetAddress.getByName(voter.getHost());
      InetAddress local = remote.isLoopbackAddress() ? remote : sourceFor(remote, voter.getPort());
      String literal = InetAddress.getByAddress(local.getAddress()).getHostAddress();
      return Optional.of(local instanceof Inet6Address ? "[" + literal + "]" : literal);
    } catch (IOException | UncheckedIOException unreachable) {
      return Optional.empty();
    }
  }

  /** Connecting a datagram socket sends nothing. It only looks up the route. */
  private static InetAddress sourceFor(InetAddress remote, int port) throws IOException {
    try (var socket = new DatagramSocket()) {
      socket.connect(remote, port);
      return socket.getLocalAddress();
    }
  }
}
