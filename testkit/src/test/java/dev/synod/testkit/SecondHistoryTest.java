package dev.synod.testkit;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.synod.machine.NotAppliedException;
import dev.synod.testkit.internal.runtime.SimulatedDisk.Backup;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Forks, and clusters that are founded in another's place. */
class SecondHistoryTest {
  private static final List<String> ALL = List.of("a", "b", "c");

  /** Twenty long notes cut a log. */
  @ParameterizedTest
  @CsvSource({"0, 0", "0, 3", "3, 0", "0, 70", "70, 0", "70, 140"})
  void aForkIsFoundHoweverFarEachSideHasGone(int moreOnA, int moreOnB) {
    Story story = fork(moreOnA, moreOnB, 6);
    for (String voter : ALL) {
      story.await(voter + " halts", () -> problemOf(story, voter).contains("has forked"));
    }
    story.crash("a", "b", "c");
    story.start("b", "c");
    story.run(ofSeconds(5));

    assertThat(story.status("b").ready()).isFalse();
    assertThatThrownBy(() -> story.read("b"))
        .cause()
        .isInstanceOf(NotAppliedException.class)
        .hasMessageContaining("has forked");
  }

  @Test
  void theOperatorEndsAForkByGivingUpOneSide() {
    Story story = fork(0, 0, 6);
    story.await("b halts", () -> problemOf(story, "b").contains("has forked"));
    story.run(ofSeconds(1));
    assertThatThrownBy(() -> repair(story, "b", "a")).hasMessageContaining("Stop it first");

    story.cluster.node("a").wipe();
    repair(story, "b", "a");
    story.start("a");
    story.await(story.call("b", b -> b.addVoter("a", "a", Story.PATIENCE)));
    ALL.forEach(story::awaitSettled);
    assertThat(story.read("a")).isEqualTo("v2");
  }

  /** As a returns, c also learns of its rollback, and has no vote when the fork is found. */
  @ParameterizedTest
  @CsvSource({"b, a, v2", "b, a c, v2", "a, b c, v1"})
  void eitherSideCanBeKeptAndTheOtherStaysOut(String kept, String ids, String notes) {
    Story story = fork(0, 0, 0);
    story.await("it halts", () -> problemOf(story, kept).contains("has forked"));
    story.run(ofSeconds(1));
    String[] lost = ids.split(" ");
    story.crash(lost);
    repair(story, kept, lost);
    for (String id : lost) {
      story.cluster.node(id).moveFiles();
      story.start(id);
    }
    story.run(ofSeconds(10));

    assertThat(story.read(kept)).isEqualTo(notes);
    assertThat(lost).allMatch(id -> problemOf(story, id).contains("has forked"));
  }

  @Test
  void aRollbackThatAPeerNoticesHealsByItself() {
    var story = Story.of(3);
    Backup volume = story.disk("c").backUp();
    story.write("a", "v1");
    story.run(ofSeconds(3));
    story.cluster.node("c").rollBack(volume);
    story.start("c");
    story.awaitSettled("c");
    story.crash("a");

    assertThat(story.cluster.properties.isDeceived()).isFalse();
    assertThat(story.read("c")).isEqualTo("v1");
  }

  @Test
  void aWipedFounderHearsOfItsClusterBeforeItFoundsAnother() {
    Story story = growFromOneVoter();
    story.cluster.node("a").wipe();
    story.start("a");
    story.run(ofSeconds(10));

    assertThat(story.status("a").clusterId()).isEqualTo(story.status("x").clusterId());
    assertThat(problemOf(story, "a")).contains("replaceVoter");
  }

  @Test
  void aFounderThatHearsTooLateServesNothingFromThenOn() {
    Story story = growFromOneVoter();
    story.cluster.properties.expectASecondHistory();
    story.cluster.node("a").wipe();
    story.cluster.network.partition(List.of("a"));
    story.start("a");
    story.await(story.call("a", a -> a.decide(String.class, "name", "second", Story.PATIENCE)));
    story.heal();
    story.await("a halts", () -> problemOf(story, "a").contains("serves nothing"));
    assertThat(story.read("x")).isEqualTo("v1");
    assertThatThrownBy(() -> story.await(story.call("a", a -> a.decision(String.class, "name"))))
        .hasMessageContaining("serves nothing");

    story.crash("a", "x", "y");
    story.start("a");
    story.run(ofSeconds(10));
    assertThatThrownBy(() -> story.read("a")).hasMessageContaining("serves nothing");

    repair(story, "a");
    story.awaitSettled("a");
  }

  @Test
  void aStrayDirectoryStopsOnlyItsOwnNodeUntilItIsPutBack() {
    var other = Story.of(3);
    Backup stray = other.disk("c").backUp();
    var story = new Story(3);
    story.cluster.properties.expectASecondHistory();
    story.start("c");
    story.run(ofSeconds(1));
    story.cluster.node("c").wipe();
    story.start("a", "b", "c");
    story.write("a", "v1");
    Backup own = story.disk("c").backUp();
    story.cluster.node("c").rollBack(stray);
    story.start("c");
    story.await("c halts", () -> problemOf(story, "c").contains("serves nothing"));
    story.run(ofSeconds(5));
    assertThat(story.read("a")).isEqualTo("v1");
    assertThat(story.status("a").droppedMessages()).isPositive();

    story.cluster.node("c").rollBack(own);
    story.start("c");
    ALL.forEach(story::awaitSettled);
  }

  /** Rolls c back while only a knows better, lets b and c go on, and brings a back. */
  private static Story fork(int moreOnA, int moreOnB, int restarts) {
    var story = Story.of(3);
    story.crash("b");
    Backup volume = story.disk("c").backUp();
    story.write("a", "v1");
    story.writeLong("a", "a", moreOnA);
    story.run(ofSeconds(2));
    story.crash("a");
    story.cluster.node("c").rollBack(volume);
    story.start("b", "c");
    story.write("b", "v2");
    story.writeLong("b", "b", moreOnB);
    // Each start raises the generation of c, until it has passed the one that a remembers.
    for (int starts = 0; starts < restarts; starts++) {
      story.restart("c");
    }
    story.run(ofSeconds(2));
    story.start("a");
    return story;
  }

  private static Story growFromOneVoter() {
    var story = new Story(1);
    story.start("a");
    story.write("a", "v1");
    for (String id : List.of("x", "y")) {
      story.cluster.addNode(id).start();
      story.await(story.call("a", a -> a.addVoter(id, id, Story.PATIENCE)));
    }
    return story;
  }

  private static void repair(Story story, String at, String... lost) {
    story.await(story.call(at, node -> node.repairVoters(Set.of(lost), Story.PATIENCE)));
  }

  private static String problemOf(Story story, String node) {
    return story.status(node).problem().orElse("");
  }
}
