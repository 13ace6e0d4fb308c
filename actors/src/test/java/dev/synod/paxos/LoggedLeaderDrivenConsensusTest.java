package dev.synod.paxos;

import static dev.synod.fixture.Cast.A;
import static dev.synod.fixture.Cast.B;
import static dev.synod.fixture.Cast.X;
import static dev.synod.fixture.Cast.Y;
import static dev.synod.fixture.Cast.Z;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.fixture.LayerTest;
import dev.synod.fixture.TestDisk.Fate;
import dev.synod.paxos.Indication.Chosen;
import dev.synod.paxos.Indication.Decide;
import dev.synod.paxos.Indication.NewLeader;
import dev.synod.paxos.Indication.Recovered;
import dev.synod.paxos.LoggedEpochConsensus.Abort;
import dev.synod.paxos.LoggedEpochConsensus.Init;
import dev.synod.paxos.LoggedLeaderDrivenConsensus.Aborted;
import dev.synod.paxos.LoggedLeaderDrivenConsensus.EpochChosen;
import dev.synod.paxos.LoggedLeaderDrivenConsensus.EpochDecide;
import dev.synod.paxos.LoggedLeaderDrivenConsensus.EpochRecovered;
import dev.synod.paxos.LoggedLeaderDrivenConsensus.Propose;
import dev.synod.paxos.LoggedLeaderDrivenConsensus.StartEpoch;
import java.time.Duration;
import java.util.stream.LongStream;
import org.assertj.core.api.ListAssert;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Algorithms 5.10 and 5.11 at process A. {@link PaxosTest} has their properties. */
class LoggedLeaderDrivenConsensusTest extends LayerTest<LoggedLeaderDrivenConsensus.Input> {
  private static final Epoch OWN = new Epoch(1, A);
  private static final Epoch OF_B = new Epoch(2, B);
  private static final Epoch OWN_AGAIN = new Epoch(4, A);

  private Duration decisionDelay = Duration.ZERO;

  @BeforeEach
  void startWithNothingStored() {
    restart().isEmpty();
    upon(new EpochRecovered(0, 0)).containsExactly(new Recovered(0));
  }

  @Test
  void departureAnEpochIsAbortedOnlyWhenAnotherIsWanted() {
    enter(0, OF_B);
    upon(new StartEpoch(OF_B), new StartEpoch(OWN), new Aborted(2)).isEmpty();
    assertThat(disk.writes()).isOne();
  }

  @Test
  void epochsThatStartDuringAnAbortShareItAndTheLatestIsEntered() {
    upon(new StartEpoch(OWN), new StartEpoch(OF_B)).containsExactly(new Abort(0));
    upon(new Aborted(7)).isEmpty();
    upon(new Aborted(0), new Aborted(0)).containsExactly(new NewLeader(OF_B), new Init(OF_B));
  }

  @Test
  void anEpochIsDurableBeforeItsInstanceStarts() {
    disk.eventsAre(Fate.HELD);
    enter(0, OF_B).containsExactly(new Abort(0));
    onceStored().containsExactly(new NewLeader(OF_B), new Init(OF_B));
    restart();
    upon(new StartEpoch(OF_B)).containsExactly(new NewLeader(OF_B), new Init(OF_B));
  }

  @Test
  void departureAfterRecoveryNoInstanceRunsUntilEpochChangeStartsIt() {
    enter(0, OWN);
    restart().isEmpty();
    upon(new EpochRecovered(0, 0), new Propose(1, X)).containsExactly(new Recovered(0));
    upon(new StartEpoch(OWN), new StartEpoch(OWN))
        .containsExactly(new NewLeader(OWN), new Init(OWN), proposal(1, 1, X));
    assertThat(disk.writes()).isOne();
  }

  @Test
  void aLaterEpochThatStartsAfterRecoverySkipsTheStoredOne() {
    enter(0, OWN);
    restart();
    enter(1, OF_B).containsExactly(new Abort(1), new NewLeader(OF_B), new Init(OF_B));
  }

  @Test
  void departureASlotHasOneProposalInEachEpochThatThisProcessLeads() {
    enter(0, OWN);
    upon(new Propose(1, X), new Propose(1, Y)).containsExactly(proposal(1, 1, X));
    enter(1, OF_B).endsWith(new Init(OF_B));
    upon(new Propose(2, Z)).isEmpty();
    enter(2, OWN_AGAIN).endsWith(new Init(OWN_AGAIN), proposal(4, 1, X), proposal(4, 2, Z));
  }

  @Test
  void nothingIsProposedToAnAbortedEpochOrForAChosenSlot() {
    enter(0, OWN);
    upon(new StartEpoch(OWN_AGAIN), new Propose(1, X)).containsExactly(new Abort(1));
    upon(new EpochChosen(1, Y), new Aborted(1), new Propose(1, Z))
        .containsExactly(new Chosen(1, Y), new NewLeader(OWN_AGAIN), new Init(OWN_AGAIN));
  }

  @Test
  void departureChosenComesFirstAndDecideIsDurableBeforeVisible() {
    disk.eventsAre(Fate.HELD);
    upon(new EpochChosen(1, X), new EpochChosen(2, Y), new EpochDecide(1))
        .containsExactly(new Chosen(1, X), new Chosen(2, Y));
    onceStored().containsExactly(new Decide(1, X));
  }

  @Test
  void aFailedWriteRaisesNoDecide() {
    disk.eventsAre(Fate.FAILED);
    decide(1, X).containsExactly(new Chosen(1, X), new Stopped("the disk failed"));
  }

  @Test
  void aRepeatedDecisionIsNeitherRaisedNorWritten() {
    decide(1, X).containsExactly(new Chosen(1, X), new Decide(1, X));
    decide(1, X).isEmpty();
    assertThat(disk.writes()).isOne();
  }

  @Test
  void decisionsWithinTheDelayShareOneWrite() {
    decisionDelay = Duration.ofMillis(100);
    restart();
    decide(1, X).containsExactly(new Chosen(1, X));
    decide(2, Y).containsExactly(new Chosen(2, Y));
    after(decisionDelay).containsExactly(new Decide(1, X), new Decide(2, Y));
    assertThat(disk.writes()).isOne();
  }

  @Test
  void departureTheDecisionIsAnnouncedAgainAfterRecovery() {
    decide(1, X);
    restart();
    upon(new EpochChosen(1, X), new EpochRecovered(0, 1))
        .containsExactly(new Chosen(1, X), new Decide(1, X), new Recovered(0));
    assertThat(disk.writes()).isOne();
  }

  @Test
  void aDecisionThatOnlyEpochConsensusStoredIsLoggedOnRecovery() {
    restart();
    disk.eventsAre(Fate.HELD);
    upon(new EpochChosen(1, X), new EpochRecovered(0, 1)).containsExactly(new Chosen(1, X));
    onceStored().containsExactly(new Decide(1, X), new Recovered(0));
  }

  @Test
  void recoversFromASnapshotPlusEventsAndDeletesTheRest() {
    LongStream.rangeClosed(1, 129).forEach(slot -> decide(slot, X));
    enter(0, OF_B);
    assertThat(disk.eventsKept()).isEqualTo(2);
    restart();
    upon(new StartEpoch(OF_B)).endsWith(new Init(OF_B));
    upon(new EpochChosen(129, X), new EpochRecovered(128, 129))
        .endsWith(new Decide(129, X), new Recovered(128));
    assertThat(disk.writes()).isEqualTo(130);
  }

  @Test
  void refusesToRunWithAnEventMissing() {
    decide(1, X);
    decide(2, Y);
    disk.loseEvent(1);
    restart().singleElement().asString().contains("Events are missing");
  }

  @Test
  void refusesToRunWhenEpochConsensusHasLostADecidedValue() {
    decide(1, X);
    restart();
    upon(new EpochRecovered(0, 0)).singleElement().asString().contains("slot 1 was decided");
  }

  private ListAssert<Object> enter(long from, Epoch next) {
    return upon(new StartEpoch(next), new Aborted(from));
  }

  private ListAssert<Object> decide(long slot, Value value) {
    return upon(new EpochChosen(slot, value), new EpochDecide(slot));
  }

  private ListAssert<Object> restart() {
    return start(
        LoggedLeaderDrivenConsensus.create(
            A, disk.store(), decisionDelay, neighbour(), neighbour()::tell));
  }

  private static Object proposal(long ets, long slot, Value value) {
    return new LoggedEpochConsensus.Propose(ets, slot, value);
  }
}
