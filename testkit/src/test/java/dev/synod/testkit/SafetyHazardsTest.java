package dev.synod.testkit;

import static dev.synod.testkit.Traffic.any;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.internal.builtin.lease.LeaseTiming;
import dev.synod.internal.log.Forward;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.discovery.Hello;
import dev.synod.internal.replication.ReadIndexMessage.ConfirmEpoch;
import dev.synod.internal.replication.ReadIndexMessage.EpochConfirmed;
import dev.synod.journal.internal.disk.Faults;
import dev.synod.paxos.EpochMessage;
import dev.synod.paxos.EpochMessage.Accept;
import dev.synod.paxos.EpochMessage.Decided;
import dev.synod.paxos.EpochMessage.State;
import dev.synod.paxos.EpochMessage.Write;
import dev.synod.paxos.LoggedEpochChange.NewEpoch;
import dev.synod.paxos.LoggedEpochConsensus.Learn;
import dev.synod.paxos.Message;
import dev.synod.testkit.internal.runtime.Lane;
import dev.synod.testkit.internal.runtime.SimulatedDisk;
import dev.synod.testkit.internal.workloads.LeaseProperties;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each test plays a run in which the book's algorithms, taken literally, decide two values. */
class SafetyHazardsTest {
  @Test
  void aRecoveredLeaderNeverLeadsItsOldEpoch() {
    var story = Story.of(3);
    long old = story.epoch("a");
    story.hold(any(Accept.class).where(accept -> accept.ets() == old));
    story.propose("a", "v1");
    story.awaitSent(any(Accept.class).from("b"));
    story.drop(any(NewEpoch.class).to("a"));
    story.restart("a");
    story.forgetSent();
    story.lineUp("a", "b", "c");
    var second = story.ask("a", "v2");
    story.release();
    story.await(second);

    assertThat(story.sent(any(NewEpoch.class).from("a"))).allMatch(m -> m.timestamp() > old);
    assertThat(story.sent(any(EpochMessage.class).from("a"))).allMatch(m -> m.ets() > old);
    assertThat(story.read("c")).isEqualTo("v1 v2");
  }

  @Test
  void nobodyLeadsEpochZero() {
    var story = new Story(3);
    story.drop(any(NewEpoch.class));
    story.start("a", "b", "c");
    var calls = Stream.of("a", "b", "c").map(name -> story.ask(name, "v")).toList();
    story.run(ofSeconds(3));
    assertThat(calls).noneMatch(CompletableFuture::isDone);
    story.heal();
    calls.forEach(story::await);

    assertThat(story.sent(any(EpochMessage.class))).isNotEmpty().allMatch(m -> m.ets() > 0);
  }

  @Test
  void aRepeatedDecidedDecidesOnce() {
    var story = Story.of(3);
    story.write("b", "v1");
    story.run(ofSeconds(1));
    var decided = story.envelopes(any(Decided.class).to("c"));
    assertThat(decided).isNotEmpty().allSatisfy(repeat -> story.deliver("c", repeat));

    assertThat(story.read("c")).isEqualTo("v1");
  }

  @Test
  void aReplyFromAnOlderEpochIsNotCounted() {
    var story = Story.of(3);
    story.hold(any(State.class).to("a"));
    story.lineUp("a", "b", "c");
    story.drop(any(State.class).to("a"));
    story.lineUp("a", "b", "c");
    var call = story.ask("a", "v1");
    story.awaitSent(any(State.class));
    story.release();
    story.run(ofSeconds(1));
    assertThat(story.sent(any(Write.class))).isEmpty();

    story.heal();
    story.await(call);
  }

  /** The three layers store the new epoch one after another. */
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void aCrashWhileEpochsSwitchKeepsWhatWasAccepted(int crashingSync) {
    var story = Story.of(3);
    story.drop(any(Write.class).from("a").to("c"), any(Decided.class), any(Learn.class));
    story.write("a", "v1");
    story.crash("a");
    story.awaitSent(any(NewEpoch.class).from("b"));
    var syncs = new AtomicInteger();
    story
        .disk("b")
        .intercept(
            (operation, file) -> {
              if (operation == Faults.Operation.SYNC && syncs.incrementAndGet() == crashingSync) {
                story.crash("b");
              }
              return Faults.Outcome.SUCCEED;
            });
    story.await("b crashes", () -> syncs.get() >= crashingSync);
    story.heal();
    story.start("b");
    story.write("c", "v2");

    assertThat(story.read("c")).isEqualTo("v1 v2");
  }

  /** No layer restarts alone, so none proposes twice in an epoch or misses an indication. */
  @ParameterizedTest
  @ValueSource(strings = {"epoch-change", "consensus", "epoch-consensus", "log"})
  void aLayerThatFailsTakesItsStackIntoANewEpoch(String layer) {
    var story = Story.of(3);
    long old = story.epoch("a");
    story.hold(any(Accept.class));
    var first = story.ask("a", "v1");
    story.awaitSent(any(Accept.class));
    story.failLayer("a", layer);
    story.forgetSent();
    var second = story.ask("b", "v2");
    story.release();
    story.await(first);
    story.await(second);

    assertThat(story.sent(any(Write.class))).isNotEmpty().allMatch(write -> write.ets() > old);
    assertThat(story.read("c")).isEqualTo("v1 v2");
  }

  @Test
  void aLeaderThatCannotStoreItsEpochNeitherReadsNorWrites() {
    var story = Story.of(3);
    story.crash("a");
    story.awaitSent(any(NewEpoch.class).from("b"));
    failWrites(story, "b");
    story.propose("c", "v1");
    story.run(ofSeconds(3));

    assertThat(story.sent(any(EpochMessage.class).from("b"))).isEmpty();
  }

  @Test
  void aFollowerKeepsItsPromiseThroughAPowerCut() {
    var story = Story.of(3);
    long old = story.epoch("a");
    story.hold(any(Write.class).from("a"));
    story.propose("a", "v1");
    story.awaitSent(any(Write.class).to("c"));
    story.running("a").home.pause();
    story.awaitSent(any(State.class).from("c"));
    story.drop(any(NewEpoch.class).to("c"));
    story.restart("c");
    story.run(ofMillis(100));
    story.release();
    story.write("b", "v2");

    assertThat(story.sent(any(Accept.class).from("c"))).allMatch(accept -> accept.ets() > old);
    assertThat(story.read("c")).isEqualTo("v2");
  }

  @Test
  void aLeaderThatCannotStoreAValueDoesNotCountItself() {
    var story = Story.of(3);
    long decided = story.group("b").decided();
    story.crash("c");
    failWrites(story, "a");
    var call = story.ask("a", "v1");
    story.awaitSent(any(Accept.class).from("b"));
    story.run(ofSeconds(3));

    assertThat(call).isNotCompleted();
    assertThat(story.group("b").decided()).isEqualTo(decided);
  }

  @Test
  void decidedNeverMarksAValueThatLost() {
    var story = Story.of(3);
    story.drop(any(Write.class).from("a"), any(Write.class).to("a"), any(Learn.class));
    story.propose("a", "v1");
    story.run(ofMillis(50));
    story.restart("a");
    story.drop(any(State.class).from("a"));
    story.awaitLeader("b");
    long decided = story.group("a").decided();
    story.write("b", "v2");
    story.awaitSent(any(Decided.class).to("a"));
    story.run(ofSeconds(1));
    assertThat(story.group("a").decided()).isEqualTo(decided);

    story.heal();
    story.restart("a");
    assertThat(story.read("a")).isEqualTo("v2");
  }

  @Test
  void aLeaderWritesNothingUntilItHasLearnedWhatStateLeftOut() {
    var story = Story.of(3);
    story.drop(any(Write.class).to("b"), any(Learn.class));
    story.write("a", "v1");
    story.run(ofSeconds(1));
    story.crash("a");
    var second = story.ask("b", "v2");
    story.awaitSent(any(State.class).from("c").where(state -> state.values().isEmpty()));
    story.run(ofSeconds(1));
    assertThat(story.sent(any(Write.class).from("b"))).isEmpty();

    story.heal();
    story.await(second);
    assertThat(story.read("b")).isEqualTo("v1 v2");
  }

  @Test
  void aDecisionIsStoredBeforeItIsAnnounced() {
    var story = Story.of(3);
    story.await(story.call("a", a -> a.decide(String.class, "name", "v1", Story.PATIENCE)));
    story.crash("a", "b", "c");
    story.start("a");

    var stored = story.await(story.call("a", a -> a.decision(String.class, "name")));
    assertThat(stored).contains("v1");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aVoterWithAnEmptyDiskOrAnOldCopyDoesNotVote(boolean empty) {
    var story = Story.of(3);
    var copy = empty ? new SimulatedDisk.Backup(Map.of(), 1) : story.disk("c").backUp();
    story.drop(any(Write.class).to("b"), any(Learn.class));
    story.write("a", "v1");
    story.run(ofSeconds(3));
    story.crash("a");
    story.cluster.node("c").restore(copy);
    story.heal();
    story.forgetSent();
    story.start("c");
    var second = story.ask("b", "v2");
    story.run(ofSeconds(5));
    assertThat(second).isNotCompleted();
    assertThat(story.sent(Traffic.votes().from("c"))).isEmpty();
    assertThat(story.status("c").problem().orElseThrow())
        .contains(empty ? "replaceVoter(\"c\")" : "an old copy");

    story.start("a");
    story.await(second);
    if (empty) {
      story.await(story.call("a", a -> a.replaceVoter("c", Story.PATIENCE)));
    }
    story.awaitVoting("c");
    story.await("the change ends", () -> story.status("b").changingTo().isEmpty());
    story.crash("a");
    assertThat(story.read("c")).isEqualTo("v1 v2");
  }

  @Test
  void aRestartedVoterDoesNotVoteUntilAPeerHasCheckedItsDisk() {
    var story = Story.of(3);
    story.crash("c");
    story.drop(any(Hello.class).to("c"));
    story.forgetSent();
    story.start("c");
    story.run(ofSeconds(2));
    story.write("a", "v1");
    story.run(ofSeconds(1));
    assertThat(story.sent(Traffic.votes().from("c"))).isEmpty();

    story.heal();
    story.awaitVoting("c");
  }

  @Test
  void aVoterThatIsNotClearedTakesNoPartInTheEpochThatItHasStored() {
    var story = Story.of(3);
    long stored = story.epoch("c");
    story.crash("c");
    story.drop(
        any(Hello.class).to("c"), any(Accept.class).from("b"), any(EpochConfirmed.class).from("b"));
    story.forgetSent();
    story.start("c");
    var command = story.ask("a", "v1");
    var query = story.query("b");
    story.run(ofSeconds(5));
    assertThat(story.sent(any(Write.class).to("c"))).anyMatch(write -> write.ets() == stored);
    assertThat(story.sent(any(ConfirmEpoch.class).to("c"))).anyMatch(ask -> ask.ets() == stored);
    assertThat(story.sent(Traffic.votes().from("c"))).isEmpty();
    assertThat(command).isNotDone();
    assertThat(query).isNotDone();

    story.heal();
    story.drop(any(Accept.class).from("b"), any(EpochConfirmed.class).from("b"));
    story.await(command);
    story.await(query);
    assertThat(story.epoch("c")).isEqualTo(stored);
  }

  @Test
  void aLateWriteDoesNotChangeALearnedSlot() {
    var story = Story.of(5);
    long old = story.epoch("e");
    story.hold(any(Write.class).from("a"));
    story.propose("a", "v1");
    story.awaitSent(any(Write.class).to("e"));
    story.crash("a");
    story.drop(any(NewEpoch.class).to("e"));
    story.write("b", "v2");
    story.await("e learns v2", () -> story.group("e").decided() == story.group("b").decided());
    assertThat(story.epoch("e")).isEqualTo(old);
    story.release();
    story.run(ofMillis(100));
    story.heal();
    story.restart("e");

    assertThat(story.read("e")).isEqualTo("v2");
  }

  @Test
  void slotsStayUntilTheirSnapshotIsDurable() {
    var story = Story.of(3);
    Stream.of("a", "b", "c").forEach(name -> story.running(name).home.pause(Lane.SNAPSHOTS));
    story.writeLong("a", "", 25);
    String notes = story.read("a");
    story.restart("a", "b", "c");

    assertThat(story.read("c")).isEqualTo(notes);
  }

  @Test
  void aLeaseRunsFromWhenItsRenewalWasSent() {
    var story = Story.of(3);
    var timing = new LeaseTiming(ofSeconds(4), ofSeconds(1), ofSeconds(1));
    var holder = new LeaseProperties(story.cluster).contender(story.running("c"), "job", timing);
    story.await(holder.acquire().toCompletableFuture());
    var leases = new Traffic<>(Message.class, p -> p.message().group().equals(Roster.LEASES_GROUP));
    story.awaitSent(leases.from("c").where(Forward.class::isInstance));
    story.hold(leases.to("c"));
    story.drop(leases.from("c"));
    story.run(ofMillis(1500));
    story.release();
    story.run(ofMillis(1500));
    assertThat(holder.token()).as("renewed by the late reply").isPresent();

    story.run(ofMillis(500));
    assertThat(holder.token()).isEmpty();
  }

  private static void failWrites(Story story, String name) {
    story
        .disk(name)
        .intercept(
            (operation, file) ->
                operation == Faults.Operation.WRITE ? Faults.Outcome.FAIL : Faults.Outcome.SUCCEED);
  }
}
