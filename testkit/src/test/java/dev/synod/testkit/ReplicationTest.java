package dev.synod.testkit;

import static dev.synod.testkit.Traffic.any;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.internal.protocol.Envelope;
import dev.synod.internal.replication.CatchUpMessage;
import dev.synod.internal.snapshot.SnapshotTransfer.Chunk;
import dev.synod.paxos.EpochMessage.Accept;
import dev.synod.paxos.EpochMessage.State;
import dev.synod.paxos.EpochMessage.Write;
import dev.synod.paxos.LoggedEpochChange.NewEpoch;
import dev.synod.paxos.Message;
import dev.synod.paxos.ProcessId;
import dev.synod.testkit.internal.runtime.Damage;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReplicationTest {
  @Test
  void aVoterWithoutTheMachineCountsTowardTheMajorityAndItsLogStaysBounded() {
    var story = Story.of(3, "c");
    story.crash("b");
    story.writeLong("a", "=", 100);
    long early = story.disk("c").bytesUsed();
    story.writeLong("a", "=", 400);

    assertThat(story.group("c").applied()).isZero();
    assertThat(story.group("c").decided()).isGreaterThan(490);
    // Those 400 notes alone take 160,000 bytes.
    assertThat(story.disk("c").bytesUsed()).isLessThan(early + 60_000);
  }

  @Test
  void manyMachinesShareTheRoomOfAFew() {
    var story = Story.of(3, "c");
    List<String> machines = IntStream.range(0, 30).mapToObj(i -> "machine " + i).toList();
    machines.forEach(
        name -> story.running("b").run(() -> story.running("b").node.init(name, new Notes())));
    for (int round = 0; round < 15; round++) {
      for (String name : machines) {
        story.await(
            story.call(
                "a",
                node -> node.init(name, new Notes()).ask("=" + "n".repeat(400), Story.PATIENCE)));
      }
    }
    story.run(ofSeconds(2));

    // No log has reached synod.snapshot-after. Voter c has no replicas, and borrows its snapshots.
    for (String voter : List.of("a", "b", "c")) {
      var snapshots = story.disk(voter).backUp().directories().get("snapshots").values();
      assertThat(snapshots)
          .filteredOn(file -> new String(file, ISO_8859_1).contains("/machine/machine "))
          .hasSameSizeAs(machines);
    }
  }

  @Test
  void aVoterFarBehindLeadsOnceItHasASnapshotWhoseFirstSourceDies() {
    var story = Story.of(5);
    story.drop(any(Write.class).to("b"), Traffic.catchUp().to("b"));
    story.writeLong("a", "", 50);
    story.run(ofSeconds(1));
    story.drop(any(Accept.class));
    for (int note = 0; note < 4; note++) {
      story.propose("a", "%0800d".formatted(note));
      story.run(ofMillis(20));
    }
    story.crash("a");
    story.awaitLeader("b");
    story.heal();
    story.drop(any(Chunk.class).where(chunk -> chunk.offset() > 3000));
    story.awaitSent(any(Chunk.class).where(chunk -> chunk.offset() > 3000));
    story.run(ofMillis(10));
    assertThat(story.sent(any(Write.class).from("b"))).isEmpty();
    story.crash(story.sent(any(Chunk.class)).get(0).sender().name());
    story.heal();

    assertThat(story.read("b").split(" ", -1)).hasSizeGreaterThan(50);
    assertThat(story.group("b").leader()).contains("b");
    assertThat(story.sent(any(State.class).to("b"))).anyMatch(State::more);
    assertThat(story.sent(any(Chunk.class)).stream().map(Chunk::sender).distinct()).hasSize(2);
  }

  @Test
  void aReplicaThatCannotDecodeStopsAndSaysWhyWhileItsVoterVotesOn() {
    var story = Story.of(3);
    story.cluster.expectFailuresAt("c");
    story.crash("b");
    long applied = story.group("c").applied();
    story.write("a", new Notes.Novelty());
    story.write("a", "v2");

    assertThat(story.read("c")).isEqualTo("Novelty[] v2");
    assertThat(story.group("c").applied()).isEqualTo(applied);
    assertThat(story.group("c").problem().orElseThrow())
        .contains(
            "cannot read a command in slot " + (applied + 1), "Cannot deserialize \"novelty\"");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aMessageFromAnotherClusterOrAnUnknownSenderIsDroppedAndCounted(boolean otherCluster) {
    var story = Story.of(3);
    story.awaitSent(any(NewEpoch.class));
    Envelope genuine = story.envelopes(any(NewEpoch.class)).get(0);
    ProcessId a = genuine.message().sender();
    var announcement =
        new NewEpoch(otherCluster ? a : new ProcessId("a", a.disk() + 2), story.epoch("a") + 3);
    long cluster = genuine.cluster() + (otherCluster ? 2 : 0);
    story.deliver("c", new Envelope(cluster, Story.GROUP, announcement));
    story.run(ofSeconds(1));

    assertThat(story.status("c").droppedMessages()).isEqualTo(1);
    assertThat(story.epoch("c")).isEqualTo(story.epoch("a"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"machine", "epoch-consensus"})
  void aMissingSnapshotStopsTheGroupOnThatVoter(String layer) {
    var story = Story.of(3);
    story.writeLong("a", "=", 30);
    story.run(ofSeconds(1));
    story.crash("c");
    String owner = "synod/c/" + layer + "/" + Story.GROUP;
    story
        .disk("c")
        .backUp()
        .directories()
        .get("snapshots")
        .forEach(
            (name, file) -> {
              if (new String(file, ISO_8859_1).contains(owner)) {
                story.disk("c").damage("snapshots", name, Damage.DELETED);
              }
            });
    // With b down, c has nobody to heal from.
    story.crash("b");
    story.cluster.expectFailuresAt("c");
    story.start("c");
    story.run(ofSeconds(1));
    var write = story.ask("a", "v1");
    story.run(ofSeconds(5));

    assertThat(story.status("c").storageError().orElseThrow())
        .containsAnyOf("snapshot is missing", "Events are missing");
    assertThat(write).isNotDone();
  }

  @Test
  void anIdleClusterSendsNoMoreAfterALongHistory() {
    var story = Story.of(3);
    long before = sentInTenSeconds(story);
    for (String leader : List.of("a", "b", "c")) {
      story.writeLong(leader, "=", 30);
      story.restart(leader);
    }
    story.run(ofSeconds(10));

    assertThat(sentInTenSeconds(story)).isPositive().isLessThanOrEqualTo(before + before / 20);
  }

  @Test
  void anIdleGroupIsQuietYetAVoterThatReturnsIsBroughtUpToDateAtOnce() {
    var story = Story.of(3);
    story.run(ofSeconds(10));
    assertThat(story.sent(any(CatchUpMessage.Progress.class))).hasSize(3 * 2);
    story.restart("b");
    story.crash("c");
    story.write("a", "missed");
    story.run(ofSeconds(5));
    story.start("c");
    story.run(ofSeconds(3));

    for (String voter : List.of("a", "b", "c")) {
      assertThat(story.group(voter).applied()).isEqualTo(story.group("a").decided());
      assertThat(story.group(voter).lag().values()).containsOnly(0L);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 4, 7})
  void afterAnIdleSpellOnlyADeadVoterShowsLag(int idleSeconds) {
    var story = Story.of(3);
    story.run(ofSeconds(idleSeconds));
    long reachedByC = story.group("c").decided();
    story.crash("c");
    story.writeLong("a", "=", 5);
    assertThat(story.group("a").lag().get("b")).isZero();
    story.run(ofSeconds(3));
    long missed = story.group("a").decided() - reachedByC;
    assertThat(missed).isGreaterThanOrEqualTo(5);
    assertThat(story.group("a").lag()).containsEntry("b", 0L).containsEntry("c", missed);
  }

  @Test
  void theSendRateStaysFlatOverHistoryWithAVoterDown() {
    var story = Story.of(3);
    story.crash("c");
    story.write("a", "missed");
    story.run(ofSeconds(10));
    long before = sentInTenSeconds(story);
    story.writeLong("a", "=", 15);
    story.run(ofSeconds(10));
    assertThat(sentInTenSeconds(story)).isPositive().isLessThanOrEqualTo(before + before / 20);
    assertThat(story.sent(any(Write.class))).isEmpty();
  }

  @Test
  void aVoterThatNeverEntersTheLeadersEpochStillLearnsItsDecisions() {
    var story = Story.of(3);
    story.drop(any(NewEpoch.class).to("c"));
    story.failLayer("a", "epoch-change");
    story.write("a", "v1");
    story.await("c has applied it", () -> story.group("c").applied() == story.group("a").decided());
    assertThat(story.epoch("c")).isLessThan(story.epoch("a"));
  }

  private static long sentInTenSeconds(Story story) {
    story.forgetSent();
    story.run(ofSeconds(10));
    return story.sent(new Traffic<>(Message.class, inAnyGroup -> true)).size();
  }
}
