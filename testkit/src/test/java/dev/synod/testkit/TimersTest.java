package dev.synod.testkit;

import static dev.synod.testkit.Audience.CLIENT;
import static dev.synod.testkit.Audience.VOTERS;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.testkit.Audience.Reader;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class TimersTest {
  @Test
  void aTimerFiresOnceAndOnTimeWithNobodyCalling() {
    var story = new Audience("");
    Reader reader = story.read(CLIENT, 0);
    story.write(
        "a",
        "schedule t 3000 emit fired; schedule gone 1000 emit gone; schedule moved 1000 emit early");
    story.write("a", "cancel gone; schedule moved 4000 emit moved");
    assertThat(story.timeUntil("it fires", () -> reader.offset > 0))
        .isBetween(ofMillis(2900), ofMillis(3050));
    reader.expect("fired", "moved");
  }

  @Test
  void timersOutliveAnElectionAndARestartOfAllFromASnapshot() {
    var story = new Audience("snapshot-after = 20000");
    Reader reader = story.read(CLIENT, 0);
    story.write(
        "a", "schedule t1 500 emit one; schedule t2 15000 emit two; schedule t3 30000 emit three");
    story.crash(story.leader());
    reader.expect("one");

    story.fill(CLIENT);
    story.crash(VOTERS);
    story.run(ofSeconds(15));
    story.restart(VOTERS);
    reader.expect("one", "two");
    reader.expect("one", "two", "three");
    story.restart(VOTERS);
    assertThat(story.queryAtOffset(CLIENT).offset()).isEqualTo(3);
  }

  @Test
  void aHundredThousandCostNothingAtRestAndFireInBursts() {
    var story = new Audience("");
    for (int command = 0; command < 5; command++) {
      story.write("a", "emit next; schedule-many 20000 120000 nothing");
    }
    story.run(ofSeconds(10));
    long atRest = story.status("a").decided();
    story.run(ofSeconds(100));
    assertThat(story.status("a").decided()).isEqualTo(atRest);

    story.run(ofSeconds(13));
    assertThat(story.queryAtOffset("a").reply()).isEqualTo(String.valueOf(6 + 100_000));
    assertThat(story.status("a").decided() - atRest).isBetween(100L, 130L);
  }

  @Test
  void aTimerThatFailsIsSpentAndLeavesTheRestOfItsSlotAlone() {
    var story = new Audience("");
    Reader reader = story.read(CLIENT, 0);
    story.write(
        "a",
        "schedule t1 100 emit one; schedule t2 100 emit lost, throw;"
            + " schedule t3 100 cancel t4, emit lost, overflow; schedule t4 100 emit two");
    story.run(ofSeconds(3));
    story.write("b", "emit three");
    reader.expect("one", "two", "three");
    story.restart(VOTERS);
    story.read("c", 0).expect("one", "two", "three");
  }

  @Test
  void aTimerThatAlwaysSetsItselfLeavesRoomForCallers() {
    var story = new Audience("");
    story.write("a", "tick");
    story.run(ofMillis(100));
    story.write("b", "cancel tick");
    String count = story.queryAtOffset("a").reply();
    story.run(ofSeconds(1));
    assertThat(story.queryAtOffset("a").reply()).isEqualTo(count);
    assertThat(Long.parseLong(count)).isBetween(5L, story.status("a").decided());
  }

  @Test
  void oneClockThatIsYearsOutDoesNotMoveTheTime() {
    var story = new Audience("");
    Instant start = story.write(CLIENT, "");
    for (Duration error : List.of(ofDays(3650), ofDays(-3650))) {
      for (String node : List.of(story.leader(), CLIENT)) {
        story.cluster.node(node).process.setClockError(error);
        for (int second = 0; second < 3; second++) {
          Instant now = story.write(node, "");
          story.run(ofSeconds(1));
          assertThat(story.write(node, "")).isBetween(now.plusMillis(900), now.plusMillis(1200));
          assertThat(now).isBetween(start, start.plusSeconds(20));
        }
        story.cluster.node(node).process.setClockError(Duration.ZERO);
      }
    }
  }

  @Test
  void timersGoOnAfterAllClocksAreSetBack() {
    var story = new Audience("");
    Reader reader = story.read(CLIENT, 0);
    Instant before = story.write("a", "");
    story.cluster.nodes().forEach(node -> node.process.setClockError(ofDays(-365)));
    story.run(ofSeconds(2));

    assertThat(story.write("a", "schedule t 12000 emit fired"))
        .isBetween(before, before.plusSeconds(2));
    assertThat(story.timeUntil("it fires", () -> reader.offset > 0))
        .isBetween(ofSeconds(12), ofSeconds(13));
  }
}
