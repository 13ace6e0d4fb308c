package dev.synod.testkit;

import static dev.synod.testkit.Traffic.any;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.internal.replication.ReadIndexMessage.EpochConfirmed;
import dev.synod.journal.internal.disk.Faults;
import dev.synod.paxos.EpochMessage.Accept;
import dev.synod.paxos.EpochMessage.Decided;
import dev.synod.paxos.LoggedEpochConsensus.Learn;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class QueryTest {
  @Test
  void aLeaderThatWakesFromAPauseNeverAnswersWithAnOldValue() {
    var story = Story.of(3);
    story.write("a", "v1");
    story.running("a").home.pause();
    story.write("b", "v2");
    var query = story.query("a");
    story.running("a").home.resume();

    assertThat(story.await(query)).isEqualTo("v1 v2");
  }

  @Test
  void aLeaderThatIsCutOffDoesNotAnswerWhileItStillTrustsItself() {
    var story = Story.of(3);
    story.write("a", "v1");
    story.cluster.network.partition(List.of("a"));
    Stream.of("b", "c").map(story::running).forEach(at -> at.run(() -> at.node.suspect("a")));
    story.write("b", "v2");
    assertThat(story.group("a").leader()).contains("a");
    var query = story.query("a");
    story.run(ofSeconds(5));
    assertThat(query).isNotDone();
    story.heal();

    assertThat(story.await(query)).isEqualTo("v1 v2");
  }

  @Test
  void heartbeatsDoNotConfirmAQuery() {
    var story = Story.of(3);
    story.drop(any(EpochConfirmed.class));
    var query = story.query("a");
    story.run(ofSeconds(5));

    assertThat(story.group("a").leader()).contains("a");
    assertThat(query).isNotDone();
  }

  @Test
  void aNewLeaderAnswersOnlyOnceTheSlotsThatItRecoveredAreDecided() {
    var story = Story.of(3);
    story.drop(any(Decided.class), any(Learn.class));
    story.write("a", "v1");
    story.crash("a");
    story.hold(any(Accept.class).to("b"));
    var query = story.query("b");
    story.awaitSent(any(EpochConfirmed.class).to("b"));
    story.run(ofSeconds(1));
    assertThat(query).isNotDone();
    story.release();

    assertThat(story.await(query)).isEqualTo("v1");
  }

  @Test
  void queriesWriteNothingToDisk() {
    var story = Story.of(3);
    story.write("a", "v1");
    story.run(ofSeconds(3));
    var operations = new ArrayList<Faults.Operation>();
    for (String name : List.of("a", "b", "c")) {
      story
          .disk(name)
          .intercept(
              (operation, file) -> {
                operations.add(operation);
                return Faults.Outcome.SUCCEED;
              });
    }
    for (String name : List.of("a", "b", "c", "a", "b", "c")) {
      assertThat(story.read(name)).isEqualTo("v1");
      story.run(ofSeconds(1));
    }
    assertThat(operations).isEmpty();

    story.write("a", "v2");
    assertThat(operations).contains(Faults.Operation.SYNC);
  }
}
