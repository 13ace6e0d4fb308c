package dev.synod.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.synod.cluster.internal.link.ArteryLink;
import dev.synod.internal.protocol.Envelope;
import dev.synod.paxos.EventualLeaderDetector.Heartbeat;
import dev.synod.paxos.ProcessId;
import java.nio.file.Path;
import java.time.Duration;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StartingPeerTest {
  /** Synod starts only when it is asked for. */
  private static final String SETTINGS =
      """
      pekko.library-extensions = []
      pekko.actor.typed.library-extensions = []
      pekko.remote.artery.advanced.compression.actor-refs.advertisement-interval = 300ms
      """;

  @Test
  void messagesSentBeforeThePeerListensDoNotCutOffLaterOnes(@TempDir Path root) {
    try (var nodes = new Nodes(root, SETTINGS, "peer").start("sender").start("peer")) {
      var link = new ArteryLink((ExtendedActorSystem) nodes.system("sender").classicSystem());
      var nobody = ProcessId.NOBODY;
      // The peer counts it as a message of another cluster.
      var envelope =
          new Envelope(1, Envelope.NODE, new Heartbeat(nobody, 0, 1, 1, true, 1, 1, nobody));
      var sending = await().pollInterval(Duration.ofMillis(20)).atMost(Nodes.TIMEOUT);

      // Long enough for the peer to advertise a compression table.
      sending
          .during(Duration.ofSeconds(3))
          .until(
              () -> {
                link.send(nodes.address("peer"), envelope);
                return true;
              });
      assertThat(nodes.directory("peer")).as("Synod has not started").doesNotExist();
      Synod peer = nodes.synod("peer");

      sending.until(
          () -> {
            link.send(nodes.address("peer"), envelope);
            return peer.status().droppedMessages() > 0;
          });
    }
  }
}
