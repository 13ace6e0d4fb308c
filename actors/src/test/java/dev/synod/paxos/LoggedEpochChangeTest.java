package dev.synod.paxos;

import static dev.synod.fixture.Cast.A;
import static dev.synod.fixture.Cast.B;
import static dev.synod.fixture.Cast.C;
import static dev.synod.fixture.Cast.VOTERS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.fixture.Cast;
import dev.synod.fixture.LayerTest;
import dev.synod.fixture.TestDisk.Fate;
import dev.synod.paxos.LoggedEpochChange.Nack;
import dev.synod.paxos.LoggedEpochChange.NewEpoch;
import dev.synod.paxos.LoggedEpochChange.Trust;
import dev.synod.paxos.StubbornBroadcast.Broadcast;
import dev.synod.paxos.StubbornBroadcast.Stop;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.stream.LongStream;
import org.assertj.core.api.ListAssert;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Algorithm 5.8 at process A, whose timestamps are 1, 4, 7 and so on. */
class LoggedEpochChangeTest extends LayerTest<LoggedEpochChange.Input> {
  private static final Topic NEW_EPOCH = Topic.of("NEWEPOCH");

  @BeforeEach
  void nobodyLeadsEpochZero() {
    restart().isEmpty();
  }

  @Test
  void ec1TimestampsIncreaseAcrossRestarts() {
    upon(trust(B), new NewEpoch(B, 5)).containsExactly(startEpoch(5, B));
    upon(new NewEpoch(B, 2)).containsExactly(sent(B, new Nack(A, 5)));
    restart();
    upon(trust(C), new NewEpoch(C, 3)).containsExactly(sent(C, new Nack(A, 5)));
    upon(new NewEpoch(C, 6)).containsExactly(startEpoch(6, C));
  }

  @Test
  void ec1OneTimestampNamesOneLeader() {
    var minters = new HashMap<Long, ProcessId>();
    var floors = LongStream.concat(LongStream.range(0, 20), LongStream.of(timestampOfNextVoters()));
    for (long floor : floors.toArray()) {
      for (Configuration voters : List.of(VOTERS, Cast.WITHOUT_C)) {
        for (ProcessId voter : voters.voters()) {
          long minted = voters.timestampAbove(floor, voter);
          assertThat(minted).isGreaterThan(floor);
          if (voters.owns(minted)) {
            assertThat(minters.computeIfAbsent(minted, unused -> voter)).isEqualTo(voter);
          }
        }
      }
    }
    assertThat(minters).containsEntry(1L, A).containsEntry(2L, B).containsEntry(3L, C);
  }

  @Test
  void startEpochIsDurableBeforeVisible() {
    disk.eventsAre(Fate.HELD);
    upon(trust(B), new NewEpoch(B, 5), new NewEpoch(B, 5)).isEmpty();
    onceStored().containsExactly(startEpoch(5, B));
  }

  @Test
  void aFailedWriteStartsNoEpoch() {
    disk.eventsAre(Fate.FAILED);
    upon(trust(B), new NewEpoch(B, 5)).containsExactly(new Stopped("the disk failed"));
    restart().isEmpty();
  }

  @Test
  void aStartEpochLostInACrashIsRaisedOnRecovery() {
    disk.eventsAre(Fate.STORED_YET_FAILED);
    upon(trust(B), new NewEpoch(B, 5)).containsExactly(new Stopped("the disk failed"));
    restart().containsExactly(startEpoch(5, B));
  }

  @Test
  void departureARepeatOfTheEnteredEpochIsNeitherRefusedNorWritten() {
    upon(trust(B), new NewEpoch(B, 5));
    upon(new NewEpoch(B, 5), new NewEpoch(B, 5)).isEmpty();
    assertThat(disk.writes()).isOne();
  }

  @Test
  void departureAnUntrustedSenderGetsSilence() {
    upon(new NewEpoch(B, 5)).isEmpty();
    upon(trust(B), new NewEpoch(B, 5));
    upon(new NewEpoch(C, 3), new NewEpoch(C, 9)).isEmpty();
  }

  @Test
  void departureARefusalIsSentOnceForEachRepeatAndNeverStubbornly() {
    upon(trust(C), new NewEpoch(C, 9), trust(B));
    var refusal = sent(B, new Nack(A, 9));
    upon(new NewEpoch(B, 2), new NewEpoch(B, 2)).containsExactly(refusal, refusal);
    after(Duration.ofSeconds(10)).isEmpty();
  }

  @Test
  void departureTheLeaderJumpsAboveARefusalInOneStep() {
    upon(trust(A)).containsExactly(announce(1));
    upon(new Nack(B, 101)).containsExactly(announce(103));
    upon(new Nack(B, 101), new Nack(C, 101), new Nack(C, 103)).isEmpty();
  }

  @Test
  void departureARecoveredLeaderAnnouncesAboveItsStoredEpoch() {
    upon(trust(A), new NewEpoch(A, 1));
    restart();
    upon(trust(A)).containsExactly(announce(4));
  }

  @Test
  void departureNewEpochIsRetiredOnlyWhenTrustMoves() {
    upon(trust(A)).containsExactly(announce(1));
    upon(new NewEpoch(A, 1)).containsExactly(startEpoch(1, A));
    after(Duration.ofSeconds(10)).isEmpty();
    upon(trust(B)).containsExactly(new Stop(NEW_EPOCH, VOTERS.voters()));
    upon(new Nack(C, 9)).isEmpty();
  }

  @Test
  void timestampsOfAnotherConfigurationAreIgnored() {
    upon(trust(B), new NewEpoch(B, timestampOfNextVoters())).isEmpty();
    upon(trust(A), new Nack(B, timestampOfNextVoters())).containsExactly(announce(1));
  }

  @Test
  void recoversFromASnapshotPlusEventsAndDeletesTheRest() {
    enterEpochs(260);
    assertThat(disk.eventsKept()).isEqualTo(4);
    assertThat(disk.snapshotsKept()).isOne();
    restart().containsExactly(startEpoch(3 * 260, C));
  }

  @Test
  void refusesToRunWithoutItsSnapshot() {
    enterEpochs(130);
    disk.loseSnapshots();
    restart().singleElement().asString().contains("Events are missing", "130 were written");
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void refusesToRunWithAnEventMissing(long lost) {
    enterEpochs(3);
    disk.loseEvent(lost);
    restart().singleElement().asString().contains("Events are missing");
  }

  @Test
  void aFailedSnapshotStopsTheLayerAndDeletesNothing() {
    enterEpochs(127);
    disk.snapshotsAre(Fate.FAILED);
    upon(new NewEpoch(C, 3 * 128)).contains(new Stopped("the disk failed"));
    assertThat(disk.eventsKept()).isEqualTo(128);
    restart().containsExactly(startEpoch(3 * 128, C));
  }

  private void enterEpochs(int count) {
    upon(trust(C));
    upon(LongStream.rangeClosed(1, count)
            .mapToObj(n -> new NewEpoch(C, 3 * n))
            .toArray(NewEpoch[]::new))
        .hasSize(count);
  }

  private ListAssert<Object> restart() {
    return start(LoggedEpochChange.create(A, disk.store(), links(), neighbour()));
  }

  private static long timestampOfNextVoters() {
    return Cast.WITHOUT_C.timestampAbove(0, B);
  }

  private static Trust trust(ProcessId leader) {
    return new Trust(VOTERS, leader);
  }

  private static Broadcast announce(long timestamp) {
    return new Broadcast(NEW_EPOCH, VOTERS.voters(), new NewEpoch(A, timestamp));
  }

  private static Object startEpoch(long timestamp, ProcessId leader) {
    return new LoggedLeaderDrivenConsensus.StartEpoch(new Epoch(timestamp, leader));
  }
}
