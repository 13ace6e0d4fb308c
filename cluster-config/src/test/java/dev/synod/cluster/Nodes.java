package dev.synod.cluster;

import static org.awaitility.Awaitility.await;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.synod.status.NodeStatus;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.pekko.Done;
import org.apache.pekko.actor.CoordinatedShutdown;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.awaitility.core.ConditionFactory;

/** Real actor systems in this JVM, on loopback. A name that is no voter's starts a client. */
public final class Nodes implements AutoCloseable {
  static final String SYSTEM = "test";
  public static final Duration TIMEOUT = Duration.ofSeconds(30);

  private static final Set<Integer> PORTS_GIVEN = ConcurrentHashMap.newKeySet();
  private static final String COMMON =
      """
      pekko.actor.provider = remote
      pekko.actor.serialization-bindings."dev.synod.cluster.Counter$Json" = jackson-json
      pekko.remote.artery.canonical.hostname = 127.0.0.1
      pekko.remote.artery.advanced {
        shutdown-flush-timeout = 50ms
        outbound-restart-backoff = 100ms
        outbound-max-restarts = 100000
        inject-handshake-interval = 100ms
      }
      pekko.cluster.jmx.enabled = off
      pekko.coordinated-shutdown.run-by-jvm-shutdown-hook = off
      synod.journal.segment-size = 1MiB
      """;

  private final Path root;
  private final String shared;
  private final List<String> voters;
  private final Map<String, Integer> ports = new ConcurrentHashMap<>();
  private final Map<String, ActorSystem<Void>> running = new LinkedHashMap<>();

  public Nodes(Path root, String shared, String... voters) {
    this.root = root;
    this.shared = shared;
    this.voters = List.of(voters);
  }

  static <T> T result(CompletionStage<T> call) {
    return call.toCompletableFuture().orTimeout(2 * TIMEOUT.toSeconds(), TimeUnit.SECONDS).join();
  }

  public static ConditionFactory eventually() {
    return await().atMost(TIMEOUT).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(10));
  }

  static int freePort() {
    try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return PORTS_GIVEN.add(socket.getLocalPort()) ? socket.getLocalPort() : freePort();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  int port(String name) {
    return ports.computeIfAbsent(name, unused -> freePort());
  }

  public String address(String name) {
    return "127.0.0.1:" + port(name);
  }

  Path directory(String name) {
    return root.resolve(name);
  }

  Config config(String name, String overrides) {
    var own = new LinkedHashMap<String, Object>();
    own.put("pekko.remote.artery.canonical.port", port(name));
    own.put("synod.voters", voters.stream().collect(Collectors.toMap(id -> id, this::address)));
    own.put("synod.data-dir", directory(name).toString());
    if (voters.contains(name)) {
      own.put("synod.node-id", name);
    }
    return ConfigFactory.load(
        ConfigFactory.parseString(overrides)
            .withFallback(ConfigFactory.parseString(shared))
            .withFallback(ConfigFactory.parseMap(own))
            .withFallback(ConfigFactory.parseString(COMMON)));
  }

  /** Starts the system, and leaves it to Synod to start with it. */
  public ActorSystem<Void> start(String name, String overrides) {
    ActorSystem<Void> system =
        ActorSystem.create(Behaviors.empty(), SYSTEM, config(name, overrides));
    running.put(name, system);
    return system;
  }

  Nodes start(String name) {
    start(name, "");
    return this;
  }

  Nodes startVoters() {
    voters.forEach(this::start);
    return this;
  }

  public ActorSystem<Void> system(String name) {
    return running.get(name);
  }

  Synod synod(String name) {
    return Synod.get(system(name));
  }

  /** Waits until the running voters are ready, and agree on one of themselves. */
  String leader() {
    List<String> alive = voters.stream().filter(running::containsKey).toList();
    return eventually()
        .until(
            () ->
                alive.stream()
                    .map(name -> synod(name).status())
                    .map(status -> status.leader().filter(id -> status.ready()))
                    .map(leader -> leader.filter(alive::contains))
                    .distinct()
                    .toList(),
            choices -> choices.size() == 1 && !choices.equals(List.of(Optional.empty())))
        .get(0)
        .orElseThrow();
  }

  /** Waits until each running node reaches each other running voter that way. */
  void awaitRoutes(NodeStatus.Route route) {
    for (String from : running.keySet()) {
      for (String to : voters) {
        if (!to.equals(from) && running.containsKey(to)) {
          eventually()
              .alias(from + " reaches " + to + " by " + route)
              .until(() -> synod(from).status().routes().get(to) == route);
        }
      }
    }
  }

  List<String> followers() {
    String leader = leader();
    return voters.stream().filter(id -> running.containsKey(id) && !id.equals(leader)).toList();
  }

  public void stop(String... names) {
    List<ActorSystem<Void>> stopping = List.of(names).stream().map(running::remove).toList();
    stopping.forEach(ActorSystem::terminate);
    stopping.forEach(system -> result(whenStopped(system)));
  }

  /**
   * Artery waits without a deadline for its streams to end, and one over TLS may never do so
   * (apache/pekko#3317). Coordinated shutdown has stopped Synod by then, and has a deadline.
   */
  private static CompletionStage<Done> whenStopped(ActorSystem<?> system) {
    return system.settings().config().getString("pekko.remote.artery.transport").equals("tls-tcp")
        ? CoordinatedShutdown.get(system).runAll(CoordinatedShutdown.unknownReason())
        : system.getWhenTerminated();
  }

  @Override
  public void close() {
    stop(running.keySet().toArray(String[]::new));
  }
}
