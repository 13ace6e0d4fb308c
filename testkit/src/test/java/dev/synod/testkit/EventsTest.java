package dev.synod.testkit;

import static dev.synod.testkit.Audience.CLIENT;
import static dev.synod.testkit.Audience.VOTERS;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.synod.internal.events.EventMessage;
import dev.synod.machine.AtOffset;
import dev.synod.machine.EventsExpiredException;
import dev.synod.machine.MachineContext;
import dev.synod.machine.MachineException;
import dev.synod.testkit.Audience.Reader;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class EventsTest {
  private static final String SMALL_LOG = "snapshot-after = 20000";

  @Test
  void aLoneWriteReachesFollowersAndClientsWithoutWaitingForALateDecided() {
    var story = new Audience("");
    List<Reader> readers = List.of(story.read(CLIENT, 0), story.read(story.followers().get(0), 0));
    for (int write = 1; write <= 5; write++) {
      story.run(ofMillis(730));
      story.write(story.leader(), "emit e");
      long offset = write;
      assertThat(
              story.timeUntil(
                  "all have it", () -> readers.stream().allMatch(r -> r.offset == offset)))
          .isLessThan(ofMillis(10));
    }
  }

  @Test
  void aThousandReadersCostOneSubscriptionAndNoReaderNone() {
    var story = new Audience("");
    story.write("a", "emit unwatched");
    story.run(ofSeconds(2));
    assertThat(story.sent).noneMatch(EventMessage.class::isInstance);

    List<Reader> readers = Stream.generate(() -> story.read(CLIENT, 1)).limit(1000).toList();
    for (String event : List.of("one", "two", "three")) {
      story.write("a", "emit " + event);
      story.run(ofMillis(100));
    }
    assertThat(readers).allMatch(reader -> reader.events.equals(List.of("one", "two", "three")));
    assertThat(story.sent).filteredOn(EventMessage.Piece.class::isInstance).hasSize(3);
    assertThat(readers.get(999).events.get(0)).isSameAs(readers.get(0).events.get(0));

    readers.forEach(Reader::close);
    story.run(ofSeconds(1));
    story.sent.clear();
    story.run(ofSeconds(5));
    assertThat(story.sent).noneMatch(EventMessage.class::isInstance);
  }

  @Test
  void aReaderGoesOnAcrossAnElectionATransferAndARestartOfAll() {
    var story = new Audience(SMALL_LOG);
    Reader live = story.read(CLIENT, 0);
    story.write(CLIENT, "emit one");
    String first = story.leader();
    List<String> others = story.followers();
    story.crash(first);
    story.write(CLIENT, "emit two; emit three");
    live.expect("one", "two", "three");

    story.fill(CLIENT);
    story.restart(VOTERS);
    story.write(CLIENT, "emit four");
    live.expect("one", "two", "three", "four");

    // It has the middle two only from another's snapshot, and is now the only voter to ask.
    story.crash(others.toArray(String[]::new));
    story.read(CLIENT, 0).expect("one", "two", "three", "four");
  }

  @Test
  void aReaderGoesOnFromExactlyWhereAQueryWasAnswered() {
    var story = new Audience("");
    story.write("a", "emit one; emit two");
    assertThat(story.queryAtOffset(CLIENT)).isEqualTo(new AtOffset<>("2", 2));
    story.write("a", "emit three");
    story.read(CLIENT, 2).expect("three");
  }

  @Test
  void aStalledReaderHoldsNobodyUpAndIsToldOnceItsEventsHaveExpired() {
    var story = new Audience("event-retention = 100000");
    Reader stalled = story.read(CLIENT, 0);
    Reader quick = story.read(CLIENT, 0);
    stalled.paused = true;
    for (int write = 0; write < 30; write++) {
      story.write("a", "emit-bytes 1 10000");
      story.run(ofMillis(50));
    }
    assertThat(quick.offset).isEqualTo(30);
    assertThat(stalled.offset).isEqualTo(1);

    stalled.resume();
    var expired = (EventsExpiredException) stalled.awaitFailure();
    assertThat(expired.afterOffset()).isEqualTo(1);
    assertThat(expired.retainedAfter()).isEqualTo(21);
    assertThat(expired).hasMessageContainingAll("\"scripted\"", "synod.event-retention");
    Reader oldest = story.read("b", 21);
    story.await("the rest is kept", () -> oldest.offset == 30);

    story.crash(story.followers().get(0));
    assertThat(story.read(story.leader(), 0).awaitFailure())
        .isInstanceOf(EventsExpiredException.class);
  }

  @Test
  void anOffsetThatTheMachineHasNotReachedIsRefused() {
    var story = new Audience("");
    story.write("a", "emit one");
    for (String node : List.of(CLIENT, "a", "b", "c")) {
      assertThat(story.read(node, 2).awaitFailure())
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessage("\"scripted\" has no event with offset 2. Its last has 1.");
    }
  }

  @Test
  void aCommandThatFailsLeavesNoEventOrTimerAndHarmsNoOther() {
    var story = new Audience("");
    Reader reader = story.read(CLIENT, 0);
    story.write("a", "schedule kept 8000 emit kept");
    Map.of(
            "throw",
            "asked to throw",
            "overflow",
            "StackOverflowError",
            "emit-unserializable",
            "Cannot serialize java.lang.Object",
            "emit-unreadable",
            "Cannot read back",
            "emit-bytes 1 1048577",
            "over the limit of 1048576",
            "emit-bytes 9 1000000",
            "may take 8 MiB",
            "schedule " + "k".repeat(4097) + " 0 x",
            "may take 4096 bytes")
        .entrySet()
        .stream()
        .sorted(Map.Entry.comparingByKey())
        .forEach(
            fault ->
                assertThat(
                        story.failureOf(
                            "a",
                            "emit lost; cancel kept; schedule t 0 emit late; " + fault.getKey()))
                    .isInstanceOf(MachineException.class)
                    .hasMessageContaining(fault.getValue()));
    reader.expect("kept");
  }

  @Test
  void anEventLargerThanAFrameArrivesWhole() {
    var story = new Audience("");
    Reader reader = story.read(CLIENT, 0);
    story.write("a", "emit small; emit-bytes 1 1048576; emit last");
    reader.expect("small", "x".repeat(1 << 20), "last");
  }

  @Test
  void aContextIsOfNoUseOnceApplyHasReturned() {
    var story = new Audience("");
    story.write("a", "keep-context");
    assertThatIllegalStateException()
        .isThrownBy(() -> Objects.requireNonNull(story.code.get("a")).keptContext().emit("late"))
        .withMessageContaining("only until apply returns");
  }

  @Test
  void aReplicaThatDiffersOnlyInItsEventsIsFoundAndTakesTheOthers() {
    var story = new Audience("");
    story.code.put(
        "c",
        new Scripted() {
          private boolean slipped;

          @Override
          void emit(MachineContext<String> context, String event) {
            context.emit(slipped ? event : "wrong");
            slipped = true;
          }
        });
    story.restart("c");
    story.write("a", "emit right");
    story.await("c is found out", () -> story.status("c").problem().isPresent());
    story.await("c serves again", () -> story.status("c").problem().isEmpty());
    story.run(ofSeconds(2));

    story.crash("a", "b");
    story.read("c", 0).expect("right");
  }

  @Test
  void readersAreServedByOthersWhereTheLeaderDoesNotRunTheMachine() {
    var story = new Audience("");
    List<String> followers = story.followers();
    String leader = story.leader();
    story.code.remove(leader);
    story.restart(leader);
    for (String follower : followers) {
      story.restart(follower);
    }
    assertThat(story.leader()).isEqualTo(leader);

    Reader reader = story.read(CLIENT, 0);
    story.write(CLIENT, "emit now; schedule t 500 emit later");
    reader.expect("now", "later");
  }

  @Test
  void whileNoVoterIsUpAReaderAsksRarelyAndThenGoesOn() {
    var story = new Audience("");
    Reader reader = story.read(CLIENT, 0);
    story.write("a", "emit before");
    reader.expect("before");
    story.crash(VOTERS);
    story.run(ofSeconds(10));
    story.sent.clear();
    story.run(ofSeconds(10));
    assertThat(story.sent).filteredOn(EventMessage.class::isInstance).hasSizeBetween(10, 30);

    story.start("b", "c");
    story.write("c", "emit after");
    assertThat(story.timeUntil("it goes on", () -> reader.offset == 2)).isLessThan(ofSeconds(2));
  }

  @Test
  void closingTheNodeEndsItsReaders() {
    var story = new Audience("");
    Reader reader = story.read(CLIENT, 0);
    story.running(CLIENT).run(story.running(CLIENT).node::close);
    assertThat(reader.awaitFailure()).hasMessage("Synod has stopped");
  }
}
