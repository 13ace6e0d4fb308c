package dev.synod.cluster.internal.link;

import static dev.synod.cluster.Nodes.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.cluster.Nodes;
import dev.synod.cluster.Synod;
import dev.synod.internal.protocol.Answer;
import dev.synod.internal.protocol.Envelope;
import dev.synod.paxos.ProcessId;
import dev.synod.status.NodeStatus;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The link alone, sending to a voter that counts what comes from another cluster. */
class ArteryLinkTest {
  private static final Envelope ENVELOPE =
      new Envelope(1, "group", new Answer.Expired(ProcessId.NOBODY, 1));

  private Nodes nodes;
  private ArteryLink link;

  @BeforeEach
  void start(@TempDir Path root) {
    nodes = new Nodes(root, "", "peer");
    link =
        new ArteryLink(
            (ExtendedActorSystem) nodes.start("sender", "synod.voters = null").classicSystem());
    startPeer();
  }

  @AfterEach
  void stop() {
    nodes.close();
  }

  private void startPeer() {
    nodes.start("peer", "");
    eventually().until(() -> peer().ready());
  }

  private NodeStatus peer() {
    return Synod.get(nodes.system("peer")).status();
  }

  private void sendUntilItArrives() {
    long before = peer().droppedMessages();
    eventually()
        .untilAsserted(
            () -> {
              link.send(nodes.address("peer"), ENVELOPE);
              assertThat(peer().droppedMessages()).isGreaterThan(before);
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
    startPeer();

    sendUntilItArrives();
  }
}
