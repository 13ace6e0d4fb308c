package dev.synod.app;

import static dev.synod.app.FormatOneFixture.customers;
import static dev.synod.app.FormatOneFixture.decide;
import static dev.synod.app.FormatOneFixture.reserve;
import static dev.synod.app.FormatOneFixture.seated;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.app.local.LocalCluster;
import dev.synod.app.local.LocalNode;
import dev.synod.cluster.Synod;
import dev.synod.status.NodeStatus.Role;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.pekko.coordination.lease.javadsl.LeaseProvider;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Upgrades a cluster that was killed while it added a voter. The fixtures' README describes it. */
class FormatOneClusterTest {
  private static final List<String> VOTERS = List.of("a", "b", "c", "d");
  private static final List<Integer> PORTS_IN_THE_ROSTER = List.of(19303, 19304);
  private static final long LAST_TOKEN = 22;
  private static final long REFUSED = 0;

  @TempDir private Path home;
  private final List<SocketChannel> reservations = new ArrayList<>();
  private LocalCluster cluster;

  @BeforeEach
  void copyTheFixture() throws IOException {
    // Bound and not listening, so the old addresses refuse connections and reach no stranger.
    for (int port : PORTS_IN_THE_ROSTER) {
      reservations.add(
          SocketChannel.open()
              .setOption(StandardSocketOptions.SO_REUSEPORT, true)
              .bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), port)));
    }
    cluster =
        FormatOneFixture.cluster(home, List.of("seats", "balcony"), VOTERS.toArray(String[]::new));
    cluster.configure("synod.lease.lease-operation-timeout = 60s");
    for (LocalNode node : cluster.nodes()) {
      Directories.copy(FormatOneFixture.CLUSTER.resolve(node.id()), node.dataDir());
    }
  }

  @AfterEach
  void stop() throws IOException {
    cluster.close();
    for (SocketChannel reservation : reservations) {
      reservation.close();
    }
  }

  @Test
  void everythingIsThereAndTheClusterGoesOn() {
    cluster.start(cluster.nodes());

    theChangeOfVotersFinishes();
    cluster.nodes().forEach(FormatOneClusterTest::holdsTheState);
    repeatedOrdersGetTheirFirstSeats(cluster.node("d"));
    leasesAreKeptAndTokensGrow(cluster.node("c"));

    // The three that are left are a majority only if the replaced and the added voter both count.
    cluster.node("a").kill();
    assertThat(reserve(cluster.node("b"), "seats", 41)).isEqualTo(41);
    assertThat(reserve(cluster.node("c"), "balcony", 4)).isEqualTo(4);
    assertThat(decide(cluster.node("d"), "key-41", "new")).isEqualTo("new");
    assertThat(seated(cluster.node("d"), "seats")).isEqualTo(customers(41));
  }

  private void theChangeOfVotersFinishes() {
    for (LocalNode node : cluster.nodes()) {
      LocalCluster.await(
          node + " to be one of four voters",
          () ->
              node.get(
                  system -> {
                    var status = Synod.get(system).status();
                    return status.role() == Role.VOTER
                        && status.voters().equals(VOTERS)
                        && status.changingTo().isEmpty();
                  }));
    }
    cluster.awaitReady();
  }

  private static void holdsTheState(LocalNode node) {
    assertThat(seated(node, "seats")).as("on %s", node).isEqualTo(customers(40));
    assertThat(seated(node, "balcony")).as("on %s", node).isEqualTo(customers(3));
    for (int i = 1; i <= 40; i++) {
      assertThat(decide(node, "key-" + i, "too late")).as("on %s", node).isEqualTo("value-" + i);
    }
  }

  private static void repeatedOrdersGetTheirFirstSeats(LocalNode node) {
    for (int customer = 1; customer <= 40; customer++) {
      assertThat(reserve(node, "seats", customer)).isEqualTo(customer);
    }
    assertThat(reserve(node, "balcony", 2)).isEqualTo(2);
  }

  private static void leasesAreKeptAndTokensGrow(LocalNode node) {
    long next = acquire(node, "released");
    assertThat(next).isGreaterThan(LAST_TOKEN);
    LocalCluster.await("the brief lease to expire", () -> acquire(node, "expiring") != REFUSED);
    assertThat(acquire(node, "expiring")).isGreaterThan(next);
    assertThat(acquire(node, "held")).as("the lease that has a day to run").isEqualTo(REFUSED);
  }

  /** The fencing token, or {@link #REFUSED}. */
  private static long acquire(LocalNode node, String name) {
    return node.call(
            system ->
                LeaseProvider.get(system)
                    .getLease(name, "synod.lease", "second")
                    .acquire()
                    .thenApply(
                        granted ->
                            granted ? Synod.get(system).fencingToken(name).orElseThrow() : REFUSED))
        .join();
  }
}
