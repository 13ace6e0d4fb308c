package dev.synod.testkit;

import static dev.synod.testkit.Story.GROUP;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.synod.internal.node.BackupSource.BackupChunk;
import dev.synod.internal.node.Backups;
import dev.synod.paxos.EpochMessage;
import dev.synod.paxos.Message;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** What a voter gives a backup, under faults. */
class BackupSourceTest {
  @Test
  void aFollowerThatIsBehindGivesNothingUntilItHoldsAllThatWasAcknowledged() {
    Story story = Story.of(3);
    story.drop(Traffic.any(EpochMessage.Write.class).to("c"), Traffic.catchUp().to("c"));
    story.write("a", "acknowledged");
    CompletableFuture<BackupChunk> chunk = copyFrom(story, "c", true).read(0);
    story.run(ofSeconds(10));
    assertThat(chunk).isNotDone();
    story.heal();
    assertThat(story.await(chunk).bytes().utf8String()).contains("acknowledged");
  }

  @Test
  void lostRequestsAreRepeatedAndASilentVoterIsGivenUp() {
    Story story = Story.of(3);
    story.write("a", "noted");
    story.drop(Traffic.any(Message.class).where(BackupChunk.class::isInstance));
    CompletableFuture<BackupChunk> chunk = copyFrom(story, "b", true).read(0);
    story.run(ofSeconds(2));
    story.heal();
    assertThat(story.await(chunk).bytes().utf8String()).contains("noted");
    story.crash("b");
    assertThatThrownBy(() -> story.await(copyFrom(story, "b", true).read(0)))
        .hasMessageContaining("does not answer");
  }

  @Test
  void aLoneSurvivorOfAPowerCutGivesWhatItHadStored() {
    Story story = Story.of(3);
    story.write("b", "stored");
    story.run(ofSeconds(2));
    story.crash("a", "b", "c");
    story.start("a");
    story.run(ofSeconds(2));
    assertThatThrownBy(() -> story.await(copyFrom(story, "a", true).read(0)))
        .hasMessageContaining("no leader");
    assertThat(story.await(copyFrom(story, "a", false).read(0)).bytes().utf8String())
        .contains("stored");
  }

  private static Backups.Copy copyFrom(Story story, String voter, boolean withMajority) {
    Backups backups = story.running("a").node.backups();
    var source = backups.sources().stream().filter(id -> id.name().equals(voter)).findAny();
    return backups.copy(source.orElseThrow(), GROUP, withMajority);
  }
}
