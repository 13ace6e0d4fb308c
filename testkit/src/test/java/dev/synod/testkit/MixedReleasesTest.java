package dev.synod.testkit;

import static dev.synod.testkit.Traffic.any;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.dataformat.cbor.databind.CBORMapper;
import dev.synod.internal.membership.discovery.Hello;
import dev.synod.internal.membership.discovery.ProtocolVersion;
import dev.synod.internal.protocol.Envelope;
import dev.synod.internal.wire.SynodSerializer;
import dev.synod.paxos.EpochMessage.Accept;
import dev.synod.paxos.Message;
import dev.synod.status.NodeStatus.Role;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Peers that run other releases, played by changing the bytes of what they send. */
class MixedReleasesTest {
  private static final int SPEAKS = ProtocolVersion.CURRENT.speaks();
  private static final int TOO_NEW = SPEAKS + 1;
  private static final int TOO_OLD = ProtocolVersion.CURRENT.oldest() - 1;
  private static final CBORMapper PLAIN = new CBORMapper();
  private static final SynodSerializer SERIALIZER = new SynodSerializer();

  private final Story story = Story.of(3);

  @Test
  void aPeerThatIsAVersionAheadAndHasGainedComponentsVotesAndLeads() {
    var ahead = new ProtocolVersion(SPEAKS + 1, SPEAKS);
    story.rewrite(
        new Traffic<>(Message.class, inAnyGroup -> true).from("b"), sent -> as(ahead, sent));
    story.drop(any(Accept.class).from("c"));
    story.restart("b");
    story.write("a", "v1");
    story.lineUp("b", "a", "c");
    story.write("a", "v2");

    assertThat(story.read("a")).isEqualTo("v1 v2");
    assertThat(story.status("a").problem()).isEmpty();
    assertThat(story.status("a").droppedMessages()).isZero();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theVotesOfAPeerThatIsTooFarOffDoNotCount(boolean newer) {
    runTooFarOff("b", newer ? TOO_NEW : TOO_OLD);
    story.run(ofSeconds(3));
    story.drop(any(Accept.class).from("c"));
    long dropped = story.status("a").droppedMessages();
    var command = story.ask("a", "v1");
    story.run(ofSeconds(5));
    assertThat(command).isNotDone();
    assertThat(story.sent(any(Accept.class).from("b").to("a"))).isNotEmpty();
    assertThat(story.status("a").droppedMessages()).isGreaterThan(dropped);

    story.heal();
    story.drop(any(Accept.class).from("c"));
    story.await(command);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aVoterThatHearsOnlyFromAPeerTooFarOffWaitsAndNamesIt(boolean newer) {
    int version = newer ? TOO_NEW : TOO_OLD;
    story.crash("a", "c");
    runTooFarOff("b", version);
    story.start("a");
    story.run(ofSeconds(3));

    assertThat(story.status("a").role()).isEqualTo(Role.STARTING);
    assertThat(story.status("a").problem().orElseThrow())
        .contains("Voter b at b speaks version " + version, "this node version " + SPEAKS);
  }

  @Test
  void aClientNamesAVoterThatIsTooFarOff() {
    story.crash("a", "c");
    runTooFarOff("b", TOO_NEW);
    story.cluster.addClient("x").start();
    story.run(ofSeconds(3));

    assertThat(story.status("x").problem().orElseThrow()).contains("Voter b at b speaks version");
  }

  private void runTooFarOff(String voter, int version) {
    story.rewrite(
        any(Hello.class).from(voter), sent -> as(new ProtocolVersion(version, version), sent));
  }

  /** As sent by that version, in which each message has two more components. */
  private static Envelope as(ProtocolVersion version, Envelope envelope) {
    try {
      var tree = (ArrayNode) PLAIN.readTree(SERIALIZER.toBinary(envelope));
      // An envelope is [cluster, group, [tag, message]], and a Hello is [sender, protocol, ...].
      var message = (ArrayNode) tree.get(2).get(1);
      if (envelope.message() instanceof Hello) {
        message.set(1, PLAIN.createArrayNode().add(version.speaks()).add(version.oldest()));
      }
      message.add("gained").addArray().add(1);
      return (Envelope)
          SERIALIZER.fromBinary(PLAIN.writeValueAsBytes(tree), SERIALIZER.manifest(envelope));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
