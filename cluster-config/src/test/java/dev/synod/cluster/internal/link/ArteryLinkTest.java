package dev.synod.cluster.internal.link;

import static dev.synod.cluster.Nodes.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.cluster.Nodes;
import dev.synod.internal.protocol.Answer;
import dev.synod.internal.protocol.Envelope;
import dev.synod.paxos.ProcessId;
import java.nio.file.Path;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The link alone, between systems that run no node. */
class ArteryLinkTest {
  private static final Envelope ENVELOPE =
      new Envelope(1, "group", new Answer.Expired(ProcessId.NOBODY, 1));

  private final Queue<Envelope> received = new ConcurrentLinkedQueue<>();
  private Nodes nodes;
  private ArteryLink link;

  @BeforeEach
  void start(@TempDir Path root) {
    nodes = new Nodes(root, "synod.voters = null");
    link = new ArteryLink(start("sender"));
    new ArteryLink(start("peer")).listen(received::add);
  }

  @AfterEach
  void stop() {
    nodes.close();
  }

  private ExtendedActorSystem start(String name) {
    return (ExtendedActorSystem) nodes.start(name, "").classicSystem();
  }

  private void sendUntilItArrives() {
    received.clear();
    eventually()
        .untilAsserted(
            () -> {
              link.send(nodes.address("peer"), ENVELOPE);
              assertThat(received).contains(ENVELOPE);
            });
  }

  @Test
  void messagesAreRoutedWhileSynodsThreadsHang() {
    var release = new CompletableFuture<Void>();
    for (String dispatcher : List.of("synod.dispatcher", "synod.control-dispatcher")) {
      nodes.system("peer").classicSystem().dispatchers().lookup(dispatcher).execute(release::join);
    }
    try {
      sendUntilItArrives();
    } finally {
      release.complete(null);
    }
  }

  @Test
  void neitherABadAddressNorARestartOfThePeerStopsTheSender() {
    for (String address : List.of("", ":", "127.0.0.1:0", "127.0.0.1:99999", "[:1", "a b:1")) {
      link.send(address, ENVELOPE);
    }
    sendUntilItArrives();

    nodes.stop("peer");
    new ArteryLink(start("peer")).listen(received::add);

    sendUntilItArrives();
  }
}
