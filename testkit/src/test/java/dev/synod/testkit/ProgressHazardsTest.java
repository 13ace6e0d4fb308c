package dev.synod.testkit;

import static dev.synod.testkit.Traffic.any;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.internal.log.Forward;
import dev.synod.internal.membership.discovery.Hello;
import dev.synod.internal.protocol.Submit;
import dev.synod.internal.replication.ReadIndexMessage.EpochConfirmed;
import dev.synod.paxos.EpochMessage.Accept;
import dev.synod.paxos.EpochMessage.Decided;
import dev.synod.paxos.EpochMessage.State;
import dev.synod.paxos.EpochMessage.Write;
import dev.synod.paxos.EventualLeaderDetector.Heartbeat;
import dev.synod.paxos.LoggedEpochChange.Nack;
import dev.synod.paxos.LoggedEpochChange.NewEpoch;
import dev.synod.paxos.LoggedEpochConsensus.Learn;
import dev.synod.paxos.Message;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Each test plays a run in which the book's algorithms, taken literally, stall for ever. A layer
 * that fails alone is in {@link SafetyHazardsTest}.
 */
class ProgressHazardsTest {
  /** While the roster forms, answers are answered in turn, and each clock has its own origin. */
  @Test
  void everyAnswerEchoesATimeFromItsAskersOwnClock() {
    var story = new Story(5);
    story.start("a", "b", "c", "d", "e");
    story.awaitVoting("a", "b", "c", "d", "e");

    List<Hello> hellos = story.sent(any(Hello.class));
    assertThat(hellos)
        .filteredOn(hello -> hello.answers() != 0)
        .isNotEmpty()
        .allMatch(
            answer ->
                hellos.stream()
                    .anyMatch(
                        asked ->
                            asked.incarnation() == answer.answers()
                                && asked.sentAt() == answer.askedAt()));
  }

  @Test
  void aLeaderThatIsManyEpochsBehindPassesThemInOneStep() {
    var story = Story.of(5);
    story.drop(any(NewEpoch.class).to("a"));
    story.crash("a");
    story.lineUp("b", "c", "d", "e");
    story.lineUp("b", "c", "d", "e");
    story.restart("a");
    story.hold(any(Nack.class));
    story.forgetSent();
    story.lineUp("a", "b", "c", "d", "e");
    story.release();
    story.assertSettles("a", "b", "c");

    assertThat(story.sent(any(NewEpoch.class).from("a")).stream().distinct()).hasSize(2);
  }

  @Test
  void aProcessThatTrustsAnotherLeaderKeepsSilent() {
    var story = Story.of(3);
    story.hold(any(NewEpoch.class).from("a").to("c"));
    story.lineUp("a", "b", "c");
    story.drop(any(Heartbeat.class).from("a").to("c"));
    story.await("c trusts b", () -> story.status("c").leader().equals(Optional.of("b")));
    story.forgetSent();
    story.release();
    story.assertSettles("a", "b");

    assertThat(story.sent(any(NewEpoch.class).to("c"))).isNotEmpty();
    assertThat(story.sent(any(Nack.class))).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 3})
  void anEpochStartsAfterEveryStartWithoutAnyCall(int voters) {
    var story = new Story(voters);
    for (int starts = 0; starts < 3; starts++) {
      long before = story.epoch("a");
      story.cluster.startAll();
      story.await("a new epoch", () -> story.epoch("a") > before);
      story.cluster.nodes().forEach(node -> story.crash(node.name()));
    }
  }

  @Test
  void aProposalIsForwardedUntilItIsDecided() {
    var story = Story.of(3);
    story.drop(any(Forward.class), any(Submit.class));
    var call = story.ask("b", "v1");
    story.awaitSent(any(Forward.class));
    story.crash("a");
    story.heal();
    story.await(call);

    assertThat(story.read("c")).isEqualTo("v1");
  }

  @Test
  void aLeaderWithNoProposalRewritesWhatItFinds() {
    var story = Story.of(3);
    long slot = story.group("a").decided() + 1;
    story.drop(any(Write.class).to("b"), any(Decided.class).from("a"), any(Learn.class));
    story.write("a", "v1");
    story.crash("a");

    story.await("b and c apply v1", () -> story.group("b").applied() == slot);
    assertThat(story.sent(any(Write.class).from("b"))).anyMatch(write -> write.slot() == slot);
  }

  @Test
  void theLatestEpochIsAnnouncedForEver() {
    var story = Story.of(3);
    story.drop(any(NewEpoch.class).to("c"));
    story.lineUp("a", "b", "c");
    story.write("a", "v1");
    story.run(ofSeconds(20));
    assertThat(story.epoch("c")).isLessThan(story.epoch("a"));
    story.heal();

    story.await("c enters it", () -> story.epoch("c") == story.epoch("a"));
    // Those who have entered it hear it too, and would refuse it if they had moved on.
    story.awaitSent(any(NewEpoch.class).to("b"));
  }

  @ParameterizedTest
  @ValueSource(classes = {State.class, Accept.class, EpochConfirmed.class})
  void aLostReplyIsGivenAgain(Class<?> reply) {
    var story = Story.of(3);
    story.drop(any(reply));
    story.lineUp("a", "b", "c");
    long epoch = story.epoch("a");
    var calls = CompletableFuture.allOf(story.ask("a", "v1"), story.query("a"));
    story.run(ofSeconds(2));
    assertThat(calls).isNotDone();
    story.heal();
    story.await(calls);

    assertThat(story.epoch("a")).isEqualTo(epoch);
  }

  @Test
  void aProcessThatNeverCrashedLearnsTheDecisionThatItMissed() {
    var story = Story.of(3);
    story.drop(any(Message.class).where(m -> !(m instanceof Heartbeat)).to("c"));
    story.write("a", "v1");
    story.run(ofSeconds(5));
    assertThat(story.group("c").applied()).isLessThan(story.group("a").applied());
    story.heal();

    story.await("c applies v1", () -> story.group("c").applied() == story.group("a").applied());
  }
}
