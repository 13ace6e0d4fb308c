package dev.synod.cluster;

import static dev.synod.cluster.Nodes.TIMEOUT;
import static dev.synod.cluster.Nodes.eventually;
import static dev.synod.cluster.Nodes.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.synod.cluster.Counter.Add;
import dev.synod.cluster.Counter.Total;
import dev.synod.machine.MachineRef;
import dev.synod.status.NodeStatus.Route;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.remote.RemoteActorRefProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import scala.Option;

/** Whole nodes, as the link and Artery come and go between them. */
class LinkTest {
  private static final DecisionKey<String> KEY = DecisionKey.create(String.class, "key");
  private static final String OFF = "synod.link.enabled = off\n";

  @TempDir Path root;

  @Test
  void eachPairUsesWhatBothHaveAndManyWindowsOfCommandsPassEitherWay() {
    String untrusted =
        "pekko.remote.artery { untrusted-mode = on, trusted-selection-paths = [/system/synod-link] }";
    try (var nodes = new Nodes(root, untrusted, "a", "b", "c")) {
      nodes.start("a", "synod.link.port = " + Nodes.freePort());
      nodes.start("b", "synod.dispatcher.executor = thread-pool-executor");
      nodes.start("c", OFF);
      nodes.start("client");
      Stream.of("a", "b", "c").forEach(id -> nodes.synod(id).init("counter", new Counter()));

      eventually()
          .untilAsserted(
              () ->
                  assertThat(
                          Stream.of("a", "c", "client")
                              .map(id -> nodes.synod(id).status().routes()))
                      .containsExactly(
                          Map.of("b", Route.LINK, "c", Route.ARTERY),
                          Map.of("a", Route.ARTERY, "b", Route.ARTERY),
                          Map.of("a", Route.LINK, "b", Route.LINK, "c", Route.ARTERY)));
      var large = new Add(1, "x".repeat(100_000));
      for (String caller : List.of("c", "client")) {
        MachineRef<Add, Total> counter = nodes.synod(caller).init("counter", new Counter());
        Stream.generate(() -> counter.ask(large, TIMEOUT))
            .limit(40)
            .toList()
            .forEach(Nodes::result);
      }

      assertThat(result(nodes.synod("c").init("counter", new Counter()).query(Add.of(0), TIMEOUT)))
          .isEqualTo(new Total(80));
    }
  }

  @Test
  void aPortThatIsTakenStopsTheStartAndIsNamed() throws IOException {
    try (var taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        var nodes = new Nodes(root, "synod.link.port = " + taken.getLocalPort(), "a")) {
      assertThatThrownBy(() -> nodes.start("a"))
          .hasMessageContaining(
              "synod.link.port: Cannot listen on 127.0.0.1:" + taken.getLocalPort());
    }
  }

  @Test
  void votersThatArteryHasQuarantinedAreStillAMajority() {
    try (var nodes = new Nodes(root, "", "a", "b", "c")) {
      nodes.startVoters().leader();
      nodes.awaitRoutes(Route.LINK);

      quarantine(nodes, "a", "c");
      quarantine(nodes, "c", "a");
      nodes.stop("b");

      assertThat(result(nodes.synod("c").decide(KEY, "both", TIMEOUT))).isEqualTo("both");
    }
  }

  @Test
  @Tag("long")
  void aVoterReturnsThoughArteryNeverReachesItAgain() throws IOException {
    try (var nodes = new Nodes(root, "", "a", "b", "c");
        var relay = new Relay(nodes.port("c"), nodes.port("behind"))) {
      String behindRelay = "pekko.remote.artery.bind.port = " + nodes.port("behind");
      nodes.start("a").start("b").start("c", behindRelay);
      nodes.leader();
      Path offers = nodes.directory("c").resolve("link-offers");
      eventually()
          .until(
              () -> Files.exists(offers) && Files.readString(offers).contains(nodes.address("a")));

      relay.silenceNewConnections(true);
      relay.silence();
      nodes.stop("b", "c");
      nodes.start("c", behindRelay);

      assertThat(result(nodes.synod("a").decide(KEY, "back", TIMEOUT))).isEqualTo("back");
    }
  }

  @Test
  @Tag("long")
  void withoutTheLinkArteryIsLeftToCloseDeadConnectionsToAQuarantinedVoter() throws IOException {
    try (var nodes = new Nodes(root, OFF, "a", "c");
        var relay = new Relay(nodes.port("c"), nodes.port("behind"))) {
      String behindRelay = "pekko.remote.artery.bind.port = " + nodes.port("behind");
      nodes.start("a").start("c", behindRelay);
      nodes.leader();

      relay.silence();
      quarantine(nodes, "a", "c");
      eventually().until(() -> nodes.synod("a").status().routes().get("c") == Route.QUARANTINED);
      nodes.stop("c");
      assertThat(relay.stillTrusted()).isPositive();
      eventually().until(() -> relay.stillTrusted() == 0);
      nodes.start("c", behindRelay);

      assertThat(result(nodes.synod("a").decide(KEY, "back", TIMEOUT))).isEqualTo("back");
      nodes.awaitRoutes(Route.ARTERY);
    }
  }

  /** As Pekko Cluster does when it removes a member that was downed. */
  private static void quarantine(Nodes nodes, String by, String of) {
    var system = (ExtendedActorSystem) nodes.system(by).classicSystem();
    var other = (ExtendedActorSystem) nodes.system(of).classicSystem();
    ((RemoteActorRefProvider) system.provider())
        .quarantine(nodes.system(of).address(), Option.apply(other.uid()), "A test asks for it");
  }
}
