package dev.synod.testkit;

import static dev.synod.testkit.internal.runtime.SimulatedDisk.JOURNAL;
import static dev.synod.testkit.internal.runtime.SimulatedDisk.SNAPSHOTS;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.journal.internal.disk.Faults.Operation;
import dev.synod.journal.internal.disk.Faults.Outcome;
import dev.synod.status.NodeStatus.Role;
import dev.synod.testkit.internal.runtime.Damage;
import dev.synod.testkit.internal.runtime.Lane;
import dev.synod.testkit.internal.runtime.SimulatedDisk;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** No operator appears in any of these. */
class DamagedVoterTest {
  @ParameterizedTest
  @EnumSource
  void aWriteSurvivesDamageToTheLastFrameOfOneOfItsTwoVoters(Damage how) {
    var story = Story.of(3);
    story.crash("c");
    story.write("a", "v1");
    story.crash("a", "b");
    assertThat(story.disk("b").damageLastFrame(how)).isTrue();

    story.start("b", "c");
    var second = story.ask("c", "v2");
    story.run(ofSeconds(10));
    assertThat(second).isNotDone();
    assertThat(story.disk("b").setAside()).as("while only c could give the state").isEmpty();

    story.start("a");
    story.await(second);
    assertHeals(story, "b", "v1 v2");
  }

  @ParameterizedTest
  @EnumSource
  void aVoterHealsFromDamageToItsSnapshots(Damage how) {
    var story = filled(3);
    story.crash("c");
    story.disk("c").files(SNAPSHOTS).forEach(file -> story.disk("c").damage(SNAPSHOTS, file, how));
    story.start("c");

    assertHeals(story, "c", "=kept");
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 4})
  void halfOfAnEvenNumberHealFromTheOtherHalf(int voters) {
    var story = new Story(voters);
    story.cluster.startAll();
    story.write("a", "=kept");
    story.run(ofSeconds(2));
    List<String> half = voters == 2 ? List.of("a") : List.of("a", "c");
    half.forEach(name -> story.disk(name).damage(JOURNAL, "manifest", Damage.DELETED));

    for (String name : half) {
      story.await(name + " sets its files aside", () -> !story.disk(name).setAside().isEmpty());
      story.await(name + " is ready", () -> story.status(name).ready());
    }
    story.write("a", "more");
    assertThat(story.read("a")).isEqualTo("=kept more");
  }

  @Test
  void aJournalThatHasGoneFromBesideItsSnapshotsIsDamage() {
    var story = filled(3);
    story.crash("c");
    story.disk("c").vanish(JOURNAL);
    story.start("c");

    assertHeals(story, "c", "=kept");
  }

  @Test
  void aLeaderWhoseFilesVanishHealsWithoutARestart() {
    var story = filled(3);
    story.disk("a").damage(JOURNAL, "manifest", Damage.DELETED);

    assertHeals(story, "a", "=kept");
  }

  @ParameterizedTest
  @ValueSource(strings = {JOURNAL, SNAPSHOTS})
  void votersWhoseDirectoriesVanishStopAcknowledging(String directory) {
    var story = filled(3);
    List<String> all = List.of("a", "b", "c");
    all.forEach(name -> story.disk(name).vanish(directory));
    story.run(ofSeconds(1));

    var write = story.ask("a", "lost");
    story.run(ofSeconds(20));

    assertThat(write).isNotDone();
    for (String name : all) {
      assertThat(story.status(name).ready()).isFalse();
      assertThat(story.status(name).storageError().orElseThrow()).contains(name + "/" + directory);
      assertThat(story.disk(name).setAside()).isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 3})
  void damageOnAMajorityIsLeftAsItIsAndCanBeUndone(int voters) {
    var story = new Story(voters);
    story.cluster.startAll();
    story.write("a", "=kept");
    List<String> majority = voters == 1 ? List.of("a") : List.of("a", "b");
    var sound = new TreeMap<String, SimulatedDisk.Backup>();
    for (String name : majority) {
      story.crash(name);
      sound.put(name, story.disk(name).backUp());
      story.disk(name).damage(JOURNAL, "manifest", Damage.FLIPPED_BIT);
      story.start(name);
    }
    story.run(ofSeconds(20));

    for (String name : majority) {
      assertThat(story.status(name).storageError().orElseThrow())
          .contains("manifest is damaged", "The files stay as they are");
      assertThat(story.disk(name).setAside()).isEmpty();
      story.crash(name);
      story.disk(name).rollBack(sound.get(name));
      story.start(name);
    }
    assertThat(story.read("a")).isEqualTo("=kept");
  }

  @Test
  void aPowerCutAtAnyStepOfSettingAsideLeavesAVoterThatHeals() {
    for (int step = 0; ; step += 1 + step / 4) {
      var story = filled(3);
      story.disk("c").damage(JOURNAL, "manifest", Damage.DELETED);
      story.await("c stops", () -> !story.cluster.node("c").has(Role.VOTER));
      var left = new AtomicInteger(step);
      story
          .disk("c")
          .intercept(
              (operation, file) -> {
                if (operation != Operation.READ && left.getAndDecrement() == 0) {
                  story.crash("c");
                }
                return Outcome.SUCCEED;
              });
      story.await("the cut", () -> left.get() < 0);
      boolean wasDone = story.disk("c").files(JOURNAL).contains("set-aside");
      story.start("c");

      assertHeals(story, "c", "=kept");
      if (wasDone) {
        return;
      }
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 3})
  void aFullDiskResumesOnceThereIsRoom(int voters) {
    var story = new Story(voters);
    story.cluster.startAll();
    story.write("a", "=kept");
    story.cluster.nodes().forEach(node -> node.process.disk().setFull(true));
    for (int note = 0; note < 40; note++) {
      story.propose("a", "%0400d".formatted(note));
      story.run(ofMillis(100));
    }
    for (int second = 0; second < 10; second++) {
      story.run(ofSeconds(1));
      assertThat(story.status("a").ready()).isFalse();
      assertThat(story.status("a").storageError().orElseThrow()).contains("No space left");
    }

    story.cluster.nodes().forEach(node -> node.process.disk().setFull(false));
    story.write("a", "more");

    assertThat(story.read("a")).startsWith("=kept").contains("more");
    story.await(
        "ready", () -> story.status("a").ready() && story.status("a").storageError().isEmpty());
  }

  @Test
  void aChangeOfOwnerUnderARunningVoterDoesNotMakeItsNextStartACopy() {
    var story = Story.of(3);
    story.disk("a").changeOwner();
    story.run(ofSeconds(2));
    story.crash("c");
    story.restart("a");

    story.write("a", "v1");
    assertThat(story.read("a")).isEqualTo("v1");
  }

  @Test
  void aSnapshotMayTakeMinutesToLoad() {
    var story = filled(3);
    story.crash("c");
    story.start("c");
    var slow = new AtomicBoolean(true);
    story
        .disk("c")
        .intercept(
            (operation, file) -> {
              if (operation == Operation.READ
                  && file.startsWith(SNAPSHOTS)
                  && slow.getAndSet(false)) {
                story.running("c").home.stall(Lane.SNAPSHOTS, ofSeconds(100));
              }
              return Outcome.SUCCEED;
            });
    story.run(ofSeconds(105));

    assertThat(slow).isFalse();
    assertThat(story.cluster.simulation.failures()).isEmpty();
    assertThat(story.status("c").ready()).isTrue();
  }

  private static Story filled(int voters) {
    var story = Story.of(voters);
    story.writeLong("a", "=", 30);
    story.write("a", "=kept");
    story.run(ofSeconds(1));
    return story;
  }

  /** It proves its vote by making up a majority. */
  private static void assertHeals(Story story, String name, String state) {
    story.await(name + " sets its files aside", () -> !story.disk(name).setAside().isEmpty());
    story.await(
        name + " is ready",
        () -> story.status(name).ready() && story.status(name).changingTo().isEmpty());
    story.run(ofSeconds(2));
    story.crash(name.equals("a") ? "b" : "a");

    assertThat(story.read(name)).isEqualTo(state);
    assertThat(story.status(name).storageError()).isEmpty();
  }
}
