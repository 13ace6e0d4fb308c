package dev.synod.paxos;

import static dev.synod.fixture.Cast.A;
import static dev.synod.fixture.Cast.B;
import static dev.synod.fixture.Cast.C;
import static dev.synod.fixture.Cast.VOTERS;
import static dev.synod.fixture.Cast.X;
import static dev.synod.fixture.Cast.Y;
import static dev.synod.fixture.Cast.Z;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.fixture.Cast;
import dev.synod.fixture.TestDisk.Fate;
import dev.synod.paxos.EpochMessage.Decided;
import dev.synod.paxos.EpochMessage.Read;
import dev.synod.paxos.EpochMessage.State;
import dev.synod.paxos.EpochMessage.Write;
import dev.synod.paxos.LoggedEpochConsensus.Abort;
import dev.synod.paxos.LoggedEpochConsensus.Compact;
import dev.synod.paxos.LoggedEpochConsensus.Learn;
import dev.synod.paxos.Notice.Missing;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The clauses that every process runs. B leads epoch 2, and C epoch 3. */
class EpochConsensusAcceptorTest extends EpochConsensusFixture {
  private static final Write WRITE_X = new Write(B, 2, 1, X, 0);
  private static final Decided DECIDED = new Decided(B, 2, 1);
  private static final Object ACCEPTED = sent(B, accept(A, 2, 1L));

  private static Object learnedFromC(long decided) {
    return new Notice.Learned(C, decided);
  }

  @BeforeEach
  void enterEpochTwo() {
    upon(init(2, B)).containsExactly(running(2));
  }

  @Test
  void epc3AProcessDecidesOnceHoweverOftenItHearsDecided() {
    upon(WRITE_X).containsExactly(ACCEPTED);
    upon(DECIDED, DECIDED).containsExactly(chosen(1, X), decide(1));
    long writes = disk.writes();
    upon(DECIDED, new Learn(C, 0, List.of(X), 1)).containsExactly(learnedFromC(1));
    assertThat(disk.writes()).isEqualTo(writes);
  }

  @Test
  void epc4WhatWasAcceptedSurvivesEpochSwitchesAndCrashes() {
    upon(WRITE_X);
    upon(new Abort(2), init(3, C));
    restart();
    upon(init(5, B), new Read(B, 5, 1))
        .containsExactly(running(5), sent(B, state(A, 5, new AcceptedValue(1, 2, X))));
    assertThat(disk.writes()).as("one for each epoch, and one for the value").isEqualTo(4);
  }

  @Test
  void epc5AnAbortedEpochIsSilent() {
    upon(WRITE_X);
    upon(new Abort(2)).containsExactly(STOP_ALL, aborted(2));
    upon(new Read(B, 2, 1), WRITE_X, new Write(B, 2, 2, Y, 0), DECIDED).isEmpty();
    assertThat(disk.writes()).isEqualTo(2);
  }

  @Test
  void epc5AWriteThatIsNotStoredByTheAbortIsNeverAccepted() {
    upon(WRITE_X, new Abort(2)).containsExactly(STOP_ALL, aborted(2));
    upon(init(3, C), new Read(C, 3, 1)).containsExactly(running(3), sent(C, state(A, 3)));
  }

  @Test
  void thePromiseIsDurableBeforeStateIsVisible() {
    disk.eventsAre(Fate.HELD);
    upon(init(3, C), new Read(C, 3, 1)).containsExactly(STOP_ALL);
    onceStored().containsExactly(running(3), sent(C, state(A, 3)));
  }

  @Test
  void theValueIsDurableBeforeAcceptIsVisible() {
    disk.eventsAre(Fate.HELD);
    upon(WRITE_X).isEmpty();
    upon(WRITE_X).isEmpty();
    onceStored().containsExactly(ACCEPTED, ACCEPTED);
  }

  @Test
  void theDecisionIsDurableBeforeDecideIsVisible() {
    upon(WRITE_X);
    disk.eventsAre(Fate.HELD);
    upon(DECIDED).containsExactly(chosen(1, X));
    onceStored().containsExactly(decide(1));
  }

  @Test
  void aFailedWriteSendsNoState() {
    disk.eventsAre(Fate.FAILED);
    upon(init(3, C), new Read(C, 3, 1)).containsExactly(STOP_ALL, new Stopped("the disk failed"));
  }

  @Test
  void aFailedWriteSendsNoAccept() {
    disk.eventsAre(Fate.FAILED);
    upon(WRITE_X).containsExactly(new Stopped("the disk failed"));
  }

  @Test
  void departureARepeatIsAnsweredOnceMoreAndCausesNoSecondWrite() {
    upon(WRITE_X, WRITE_X).containsExactly(ACCEPTED);
    upon(WRITE_X, init(2, B)).containsExactly(ACCEPTED);
    var state = sent(B, state(A, 2, new AcceptedValue(1, 2, X)));
    upon(new Read(B, 2, 1), new Read(B, 2, 1)).containsExactly(state, state);
    assertThat(disk.writes()).isEqualTo(2);
  }

  @Test
  void departureMessagesOfAnotherEpochAreIgnored() {
    upon(init(3, C));
    upon(WRITE_X, new Write(B, 5, 1, Y, 0), DECIDED, new Read(B, 2, 1)).isEmpty();
  }

  @Test
  void departureThePromiseIsStoredHereAndNeverTakenBack() {
    upon(init(3, C));
    restart();
    upon(init(2, B), WRITE_X).isEmpty();
    upon(init(3, C), new Write(C, 3, 1, Y, 0))
        .containsExactly(running(3), sent(C, accept(A, 3, 1L)));
  }

  @Test
  void aReadThatOvertakesItsEpochIsAnsweredOnEntry() {
    upon(new Read(C, 3, 1)).isEmpty();
    upon(init(3, C)).containsExactly(STOP_ALL, running(3), sent(C, state(A, 3)));
  }

  @Test
  void writesThatWaitTogetherShareOneStore() {
    upon(WRITE_X, new Write(B, 2, 2, Y, 0)).containsExactly(sent(B, accept(A, 2, 1L, 2L)));
    assertThat(disk.writes()).isEqualTo(2);
  }

  @Test
  void aDecisionIsStoredWithTheNextValueOrAfterItsDelay() {
    decisionDelay = Duration.ofMillis(100);
    restart();
    upon(init(2, B), WRITE_X);
    upon(new Write(B, 2, 2, Y, 1))
        .containsExactly(chosen(1, X), decide(1), sent(B, accept(A, 2, 2L)));
    upon(new Decided(B, 2, 2)).containsExactly(chosen(2, Y));
    after(decisionDelay).containsExactly(decide(2));
  }

  @Test
  void departureDecidedNeverMarksAValueOfAnOlderEpoch() {
    upon(WRITE_X);
    upon(init(3, C), new Decided(C, 3, 1)).containsExactly(STOP_ALL, running(3), new Missing(C, 0));
    upon(new Learn(C, 0, List.of(Y), 1)).containsExactly(chosen(1, Y), decide(1), learnedFromC(1));
    restart().contains(chosen(1, Y));
  }

  @Test
  void departureADecidedSlotIsImmutableAndItsWriteIsAcceptedWithoutAStore() {
    upon(new Learn(C, 0, List.of(Y), 1));
    upon(WRITE_X).containsExactly(ACCEPTED);
    assertThat(disk.writes()).isEqualTo(2);
    restart().contains(chosen(1, Y));
  }

  @Test
  void aWriteStillWaitingForItsStoreNeverOverwritesALearnedValue() {
    upon(WRITE_X, new Learn(C, 0, List.of(Y), 1))
        .containsExactly(chosen(1, Y), decide(1), learnedFromC(1), ACCEPTED);
    restart().contains(chosen(1, Y));
  }

  @Test
  void departureStateSaysWhichDecidedSlotsItLeavesOut() {
    upon(WRITE_X, new Write(B, 2, 2, Y, 1));
    upon(init(3, C), new Read(C, 3, 1))
        .containsExactly(
            STOP_ALL,
            running(3),
            sent(C, new State(A, 3, 1, 1, List.of(new AcceptedValue(2, 2, Y)), false)));
  }

  @Test
  void aLargeStateComesInPages() {
    upon(new Write(B, 2, 1, LARGE, 0), new Write(B, 2, 3, LARGE, 0));
    upon(new Read(B, 2, 1), new Read(B, 2, 2))
        .containsExactly(
            sent(B, new State(A, 2, 1, 0, List.of(new AcceptedValue(1, 2, LARGE)), true)),
            sent(B, new State(A, 2, 2, 0, List.of(new AcceptedValue(3, 2, LARGE)), false)));
  }

  @Test
  void onlyValuesThatContinueItsOwnDecisionsAreLearned() {
    upon(new Learn(C, 2, List.of(Z), 3))
        .as("a page beyond a gap")
        .containsExactly(learnedFromC(0), new Missing(C, 0));
    upon(new Learn(C, 0, List.of(X), 3))
        .containsExactly(chosen(1, X), decide(1), learnedFromC(1), new Missing(C, 1));
    upon(new Learn(C, 0, List.of(X, Y, Z), 3))
        .containsExactly(chosen(2, Y), chosen(3, Z), decide(3), learnedFromC(3));
  }

  @Test
  void belowTheFloorThereIsOnlyTheSnapshot() {
    upon(new Compact(9, VOTERS)).containsExactly(decide(9));
    upon(new Compact(9, VOTERS)).isEmpty();
    upon(new Read(B, 2, 1)).containsExactly(sent(B, new State(A, 2, 1, 9, List.of(), false)));
  }

  @Test
  void aStopMarkerEndsTheEpochAndVoidsWhatWasAcceptedAboveIt() {
    var marker = Value.stopMarker(Cast.WITHOUT_C);
    upon(new Write(B, 2, 2, Y, 0));
    upon(new Learn(C, 0, List.of(marker), 1))
        .containsExactly(
            chosen(1, marker),
            decide(1),
            STOP_ALL,
            new Notice.Configured(Cast.WITHOUT_C),
            learnedFromC(1));
    upon(new Read(B, 2, 1), init(3, C), new Read(C, 3, 1)).isEmpty();

    restart().startsWith(new Notice.Configured(Cast.WITHOUT_C));
    long ets = Cast.WITHOUT_C.timestampAbove(0, B);
    upon(init(ets, B), new Read(B, ets, 2))
        .containsExactly(running(ets), sent(B, new State(A, ets, 2, 1, List.of(), false)));
  }

  @Test
  void aRemovedVoterAcceptsNothing() {
    var others = new Configuration(1, List.of(B, C));
    long ets = others.timestampAbove(0, B);
    upon(new Compact(9, others)).contains(new Notice.Configured(others));
    upon(init(ets, B), new Write(B, ets, 10, X, 9)).isEmpty();
  }

  @Test
  void recoversFromASnapshotPlusEventsAndDeletesTheRest() {
    compactOneSlotAndDecideAnother();
    assertThat(disk.eventsKept()).isOne();
    restart()
        .containsExactly(
            new Notice.Configured(VOTERS), new Notice.Retrieved(3), chosen(2, Y), recovered(1, 2));
    upon(init(2, B), new Read(B, 2, 3))
        .containsExactly(
            running(2), sent(B, new State(A, 2, 3, 2, List.of(new AcceptedValue(3, 2, Z)), false)));
  }

  @Test
  void refusesToRunWithoutItsSnapshot() {
    upon(new Compact(9, VOTERS));
    disk.loseSnapshots();
    restart().singleElement().asString().contains("Events are missing");
  }

  @Test
  void refusesToRunWithAnEventMissing() {
    compactOneSlotAndDecideAnother();
    disk.loseEvent(disk.writes());
    restart().singleElement().asString().contains("Events are missing");
  }

  @Test
  void aMissingSnapshotIsNamedAlthoughTheEventsAfterItMakeNoSense() {
    compactOneSlotAndDecideAnother();
    disk.loseSnapshots();
    restart().singleElement().asString().contains("Events are missing");
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5})
  void aMissingEventIsNamedWhicheverItIs(long lost) {
    upon(WRITE_X);
    upon(DECIDED);
    upon(init(3, C));
    upon(new Write(C, 3, 2, Y, 1));
    disk.loseEvent(lost);
    restart().singleElement().asString().contains("Events are missing");
  }

  private void compactOneSlotAndDecideAnother() {
    upon(WRITE_X, new Write(B, 2, 2, Y, 1));
    upon(new Compact(1, VOTERS));
    upon(new Write(B, 2, 3, Z, 2));
  }
}
