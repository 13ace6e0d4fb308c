package dev.synod.cluster;

import static org.awaitility.Awaitility.await;

import com.typesafe.config.ConfigFactory;
import dev.synod.cluster.internal.config.Names;
import dev.synod.cluster.internal.link.ArteryLink;
import dev.synod.internal.protocol.Envelope;
import dev.synod.paxos.EventualLeaderDetector.Heartbeat;
import dev.synod.paxos.ProcessId;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class StartingPeerTest {
  private final ExtendedActorSystem sender = start();
  private final ExtendedActorSystem peer = start();

  @AfterEach
  void stop() {
    sender.terminate();
    peer.terminate();
  }

  @Test
  void messagesSentBeforeThePeerListensDoNotCutOffLaterOnes() {
    var link = new ArteryLink(sender);
    var nobody = ProcessId.NOBODY;
    var envelope =
        new Envelope(1, Envelope.NODE, new Heartbeat(nobody, 0, 1, 1, true, 1, 1, nobody));
    String address = Names.address(peer.provider().getDefaultAddress());
    var arrived = new AtomicBoolean();
    var sending = await().pollInterval(Duration.ofMillis(20)).atMost(Duration.ofSeconds(30));

    // Long enough for the peer to advertise a compression table.
    sending
        .during(Duration.ofSeconds(3))
        .until(
            () -> {
              link.send(address, envelope);
              return true;
            });
    new ArteryLink(peer).listen(received -> arrived.set(true));

    sending.until(
        () -> {
          link.send(address, envelope);
          return arrived.get();
        });
  }

  private static ExtendedActorSystem start() {
    var config =
        ConfigFactory.parseString(
            """
            pekko.actor.provider = remote
            pekko.remote.artery {
              canonical { hostname = "127.0.0.1", port = 0 }
              advanced.compression.actor-refs.advertisement-interval = 300ms
            }
            """);
    return (ExtendedActorSystem) ActorSystem.create("link", ConfigFactory.load(config));
  }
}
