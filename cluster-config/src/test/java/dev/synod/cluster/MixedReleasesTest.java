package dev.synod.cluster;

import static dev.synod.cluster.Nodes.eventually;
import static dev.synod.cluster.Nodes.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.synod.internal.protocol.Envelope;
import dev.synod.machine.NotAppliedException;
import dev.synod.paxos.LoggedEpochChange;
import java.nio.file.Path;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Props;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MixedReleasesTest {
  private static final DecisionKey<String> KEY = DecisionKey.create(String.class, "key");

  private final Queue<Envelope> unreadable = new ConcurrentLinkedQueue<>();

  /** It has the actors of a voter of format 1, which answers no message of format 2. */
  private void startOutdatedVoter(Nodes nodes) {
    ActorSystem<Void> system = nodes.start("a", "synod.voters = null, synod.node-id = null");
    system.systemActorOf(Behaviors.ignore(), "synod-status", Props.empty());
    system.systemActorOf(
        Behaviors.<Envelope>receiveMessage(
            envelope -> {
              unreadable.add(envelope);
              return Behaviors.same();
            }),
        "synod-link",
        Props.empty());
  }

  @Test
  void aClientNamesAnOutdatedVoterSparesItsLogAndCarriesOnOnceItIsUpgraded(@TempDir Path root) {
    try (var nodes = new Nodes(root, "synod.heartbeat-interval = 50ms", "a")) {
      startOutdatedVoter(nodes);
      Synod client = nodes.start("client").synod("client");

      eventually().until(() -> client.status().problem().isPresent());
      assertThatThrownBy(() -> result(client.decide(KEY, "refused", Nodes.TIMEOUT)))
          .cause()
          .isInstanceOf(NotAppliedException.class)
          .hasMessageContainingAll(nodes.address("a"), "before format 2");

      // The refusal follows all the Hellos that were on their way.
      eventually().until(() -> unreadable.stream().anyMatch(MixedReleasesTest::isRefusal));
      int received = unreadable.size();
      long sightings = client.status().droppedMessages();
      eventually().until(() -> client.status().droppedMessages() > sightings + 10);
      assertThat(unreadable).hasSizeLessThanOrEqualTo(received + 1);

      nodes.stop("a");
      nodes.start("a");
      eventually().until(() -> client.status().ready());
      assertThat(result(client.decide(KEY, "decided", Nodes.TIMEOUT))).isEqualTo("decided");
    }
  }

  private static boolean isRefusal(Envelope envelope) {
    return envelope.message() instanceof LoggedEpochChange.Nack;
  }
}
