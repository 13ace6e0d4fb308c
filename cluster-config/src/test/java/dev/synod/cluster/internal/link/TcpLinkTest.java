package dev.synod.cluster.internal.link;

import static dev.synod.cluster.Nodes.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.cluster.Nodes;
import dev.synod.cluster.Relay;
import dev.synod.cluster.internal.config.LinkSettings;
import dev.synod.internal.protocol.Envelope;
import dev.synod.internal.protocol.LinkMessage.Offer;
import dev.synod.internal.wire.PackedEnvelope;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.stream.LongStream;
import org.apache.pekko.util.ByteString;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The connections alone, on loopback, with no actor system. */
class TcpLinkTest {
  private static final int BUDGET = 8 << 20;
  private static final LinkSettings SETTINGS =
      new LinkSettings(true, 0, "127.0.0.1", Optional.empty(), false, 256 << 10);
  private static final Envelope OF_THE_NODE =
      new Envelope(1, Envelope.NODE, Samples.vote(0).message());

  private final List<End> ends = new ArrayList<>();
  private final End voter = new End("127.0.0.1:1", true);

  private final class End {
    final String address;
    final Optional<ListeningPort> port;
    final Backlog.Budget budget = new Backlog.Budget(BUDGET);
    final SocketLoop control = new SocketLoop(Executors.defaultThreadFactory(), "control");
    final SocketLoop protocol = new SocketLoop(Executors.defaultThreadFactory(), "protocol");
    final Queue<Envelope> received = new ConcurrentLinkedQueue<>();
    final Queue<String> gone = new ConcurrentLinkedQueue<>();
    final TcpLink link;

    End(String address, boolean listens) {
      this.address = address;
      port = listens ? Optional.of(ListeningPort.bind(SETTINGS, List.of())) : Optional.empty();
      var blocking = ForkJoinPool.commonPool();
      link =
          new TcpLink(
              new LinkContext(
                  address, SETTINGS, control, protocol, blocking, Optional.empty(), budget),
              port,
              new StoredOffers(Optional.empty(), address, blocking),
              received::add,
              gone::add);
      control.post(link::start);
      ends.add(this);
    }

    Offer offer() {
      return port.orElseThrow().offer();
    }

    boolean send(End to, Envelope envelope) {
      return link.send(to.address, Traffic.of(envelope), PackedEnvelope.of(envelope));
    }

    void awaitAllConnections(End to) {
      eventually()
          .until(() -> Traffic.ALL.stream().allMatch(kind -> link.isOpen(to.address, kind)));
    }

    /** As when a process dies: its sockets close, and it says nothing. */
    void die() {
      control.shutdown();
      protocol.shutdown();
      control.terminationFuture().syncUninterruptibly();
    }
  }

  @AfterEach
  void stop() {
    ends.forEach(End::die);
  }

  private End clientThrough(int port) {
    var client = new End("127.0.0.1:2", false);
    client.link.offered(voter.address, new Offer(port, voter.offer().secret()));
    client.awaitAllConnections(voter);
    voter.awaitAllConnections(client);
    return client;
  }

  @Test
  void aClientIsAnsweredInOrderOnTheConnectionThatItOpened() throws IOException {
    try (var forwarded = new Relay(0, voter.offer().port())) {
      End client = clientThrough(forwarded.port());
      List<Envelope> votes = LongStream.range(0, 5000).mapToObj(Samples::vote).toList();

      votes.forEach(vote -> voter.send(client, vote));

      eventually().until(() -> client.received.size() == votes.size());
      assertThat(List.copyOf(client.received)).isEqualTo(votes);
    }
  }

  @Test
  void votersThatDialEachOtherAtOnceBothGetThroughAndNoticeADeath() {
    var other = new End("127.0.0.1:2", true);
    voter.link.offered(other.address, other.offer());
    other.link.offered(voter.address, voter.offer());
    voter.awaitAllConnections(other);
    other.awaitAllConnections(voter);
    voter.send(other, Samples.vote(1));
    other.send(voter, Samples.vote(2));
    eventually().until(() -> other.received.contains(Samples.vote(1)));
    eventually().until(() -> voter.received.contains(Samples.vote(2)));
    assertThat(voter.gone).isEmpty();

    other.die();

    eventually().until(() -> voter.gone.contains(other.address));
    eventually().alias("Artery must take it").until(() -> !voter.send(other, Samples.vote(3)));
  }

  @Test
  void aCloneThatClaimsAConnectedAddressIsHeardOnlyOnceTheOriginalHasGone() {
    var original = new End("127.0.0.1:2", true);
    original.link.offered(voter.address, voter.offer());
    voter.awaitAllConnections(original);
    var clone = new End(original.address, true);
    clone.link.offered(voter.address, voter.offer());

    eventually()
        .during(Duration.ofMillis(500))
        .until(() -> !clone.send(voter, Samples.vote(1)) && voter.send(original, Samples.vote(2)));
    eventually().until(() -> original.received.contains(Samples.vote(2)));
    assertThat(clone.received).isEmpty();
    assertThat(voter.received).isEmpty();

    original.die();
    clone.awaitAllConnections(voter);
  }

  @Test
  void anOfferFromTheAddressItselfDisplacesWhoeverClaimedIt() {
    var clone = new End("127.0.0.1:2", true);
    clone.link.offered(voter.address, voter.offer());
    clone.awaitAllConnections(voter);
    voter.awaitAllConnections(clone);
    var original = new End(clone.address, true);

    eventually()
        .until(
            () -> {
              voter.link.offered(original.address, original.offer());
              voter.send(original, Samples.vote(1));
              return original.received.contains(Samples.vote(1));
            });
  }

  @Test
  void storedOffersServeNoCopyAndNoOtherAddress(@TempDir Path root) throws IOException {
    Path home = Files.createDirectory(root.resolve("home"));
    new StoredOffers(Optional.of(home), "c:1", Runnable::run).put("a:1", voter.offer());
    Path file = home.resolve(StoredOffers.FILE);
    Path copy = Files.createDirectory(root.resolve("copy"));
    Files.copy(file, copy.resolve(StoredOffers.FILE));
    Path linked = Files.createDirectory(root.resolve("linked"));
    Files.createLink(linked.resolve(StoredOffers.FILE), file);

    assertThat(storedIn(copy, "c:1")).isEmpty();
    assertThat(storedIn(linked, "c:1")).isEmpty();
    assertThat(storedIn(home, "c:2")).isEmpty();
    assertThat(storedIn(Files.move(home, root.resolve("renamed")), "c:1")).contains(voter.offer());
  }

  private static Optional<Offer> storedIn(Path directory, String owner) {
    return new StoredOffers(Optional.of(directory), owner, Runnable::run).of("a:1");
  }

  @Test
  void aStuckTransferIsBoundedInBytesAndHoldsUpNoVote() throws IOException {
    try (var relay = new Relay(0, voter.offer().port())) {
      End client = clientThrough(relay.port());
      relay.stallAfter(1 << 20);
      Envelope page = Samples.page(List.of(ByteString.fromArrayUnsafe(new byte[200_000])));

      for (int i = 0; i < 2000; i++) {
        voter.send(client, page);
        assertThat(voter.budget.used()).isLessThanOrEqualTo(BUDGET / 2);
      }
      voter.send(client, Samples.vote(7));

      eventually().until(() -> client.received.contains(Samples.vote(7)));
      assertThat(client.received).hasSizeLessThan(10);
      client.die();
    }
    eventually().until(() -> voter.budget.used() == 0);
  }

  @Test
  void heartbeatsPassWhileBothEndsSync() {
    End client = clientThrough(voter.offer().port());
    var synced = new CompletableFuture<Void>();
    voter.protocol.post(synced::join);
    client.protocol.post(synced::join);
    try {
      voter.send(client, Samples.vote(1));
      voter.send(client, OF_THE_NODE);

      eventually().until(() -> !client.received.isEmpty());
      assertThat(client.received).containsExactly(OF_THE_NODE);
    } finally {
      synced.complete(null);
    }
    eventually().until(() -> client.received.contains(Samples.vote(1)));
  }

  @Test
  @Tag("long")
  void silentConnectionsAreReplacedAndNobodyIsTakenForDead() throws IOException {
    try (var relay = new Relay(0, voter.offer().port())) {
      End client = clientThrough(relay.port());

      relay.silence();

      eventually().until(() -> relay.stillTrusted() == 0);
      eventually().until(() -> voter.send(client, Samples.vote(1)) && !client.received.isEmpty());
      assertThat(client.gone).isEmpty();
    }
  }

  @Test
  @Tag("long")
  void aPeerWhoseDiskHangsIsReachedOnTheControlConnection() {
    End client = clientThrough(voter.offer().port());
    var synced = new CompletableFuture<Void>();
    voter.protocol.post(synced::join);
    try {
      eventually().until(() -> client.send(voter, Samples.vote(1)) && !voter.received.isEmpty());
      eventually().until(() -> voter.send(client, Samples.vote(2)) && !client.received.isEmpty());
    } finally {
      synced.complete(null);
    }
    client.awaitAllConnections(voter);
  }

  @Test
  void idleStrangersLoseTheirPlacesToAPeer() throws IOException {
    var strangers = new ArrayList<Socket>();
    try {
      for (int i = 0; i < Connector.MAX_UNADMITTED + 10; i++) {
        strangers.add(new Socket(InetAddress.getLoopbackAddress(), voter.offer().port()));
      }

      clientThrough(voter.offer().port());

      strangers.get(0).setSoTimeout((int) Nodes.TIMEOUT.toMillis());
      assertThat(strangers.get(0).getInputStream().readAllBytes()).hasSizeLessThan(32);
    } finally {
      for (Socket stranger : strangers) {
        stranger.close();
      }
    }
  }
}
