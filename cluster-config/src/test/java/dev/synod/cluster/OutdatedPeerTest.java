package dev.synod.cluster;

import static dev.synod.cluster.Nodes.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.internal.Encoded;
import dev.synod.internal.wire.SynodSerializer;
import java.nio.file.Path;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.Props;
import org.apache.pekko.serialization.SerializerWithStringManifest;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OutdatedPeerTest {
  private record OldHello() implements Encoded {}

  /** Labels its messages as a release of format 1 does. */
  public static final class FormatOne extends SerializerWithStringManifest {
    @Override
    public int identifier() {
      return new SynodSerializer().identifier();
    }

    @Override
    public String manifest(Object message) {
      return "1/envelope";
    }

    @Override
    public byte[] toBinary(Object message) {
      return new byte[1];
    }

    @Override
    public Object fromBinary(byte[] bytes, String manifest) {
      return new OldHello();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"a", "client"})
  void aNodeThatIsGreetedByAReleaseOfFormatOneSaysWhichToUpgrade(String name, @TempDir Path root) {
    try (var nodes = new Nodes(root, "", "a", "old").start(name)) {
      String settings =
          """
          pekko.library-extensions = []
          pekko.actor.typed.library-extensions = []
          pekko.actor.serializers.synod = "%s"
          """
              .formatted(FormatOne.class.getName());
      var old = (ExtendedActorSystem) nodes.start("old", settings).classicSystem();
      ActorRef link = old.systemActorOf(Props.empty(), "synod-link");
      var peer =
          old.actorSelection(
              "pekko://%s@%s/system/synod-link".formatted(Nodes.SYSTEM, nodes.address(name)));

      eventually()
          .untilAsserted(
              () -> {
                peer.tell(new OldHello(), link);
                assertThat(nodes.synod(name).status().problem().orElse(""))
                    .contains(nodes.address("old"), "before format 2", "upgrade it");
              });
      assertThat(nodes.synod(name).status().ready()).isFalse();
    }
  }
}
