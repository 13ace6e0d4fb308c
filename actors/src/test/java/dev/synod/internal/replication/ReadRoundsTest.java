package dev.synod.internal.replication;

import static dev.synod.fixture.Cast.A;
import static dev.synod.fixture.Cast.B;
import static dev.synod.fixture.Cast.C;
import static dev.synod.fixture.Cast.WITHOUT_C;
import static dev.synod.fixture.Cast.X;
import static dev.synod.fixture.Cast.Y;

import dev.synod.internal.protocol.Batch;
import dev.synod.internal.replication.ReadIndexMessage.AskReadIndex;
import dev.synod.internal.replication.ReadIndexMessage.ConfirmEpoch;
import dev.synod.internal.replication.ReadIndexMessage.EpochConfirmed;
import dev.synod.paxos.EpochMessage.Decided;
import dev.synod.paxos.ProcessId;
import dev.synod.paxos.StubbornLinks;
import dev.synod.paxos.Topic;
import dev.synod.paxos.Value;
import org.junit.jupiter.api.Test;

/** The read index, at the leader and at those that confirm its epoch. */
class ReadRoundsTest extends ReplicatorFixture {
  private static final Topic CONFIRM = Topic.of("CONFIRM");
  private static final AskReadIndex EARLY = new AskReadIndex(B, new Batch.Id(7, 1));
  private static final AskReadIndex LATE = new AskReadIndex(C, new Batch.Id(7, 2));
  private static final Value MARKER = Value.stopMarker(WITHOUT_C);

  @Test
  void aQueryWaitsForAMajorityOfItsOwnRoundAndForTheSlotsThatTheReadFound() {
    lead(Value.NO_OP, Value.NO_OP, Y);
    upon(EARLY).containsExactly(asked(B, 1), asked(C, 1));
    upon(
            new EpochConfirmed(A, 4, 1),
            new EpochConfirmed(B, 4, 0),
            new EpochConfirmed(B, 1, 1),
            new EpochConfirmed(new ProcessId("c", 99), 4, 1))
        .isEmpty();
    upon(new EpochConfirmed(C, 4, 1))
        .containsExactly(
            new StubbornLinks.Stop(CONFIRM, B),
            new StubbornLinks.Stop(CONFIRM, C),
            answer(EARLY, 3));
  }

  @Test
  void aQueryWaitsForTheSlotsDecidedSinceTheRead() {
    lead();
    upon(write(1, X), acceptedBy(A, 1), acceptedBy(B, 1), decided(1), write(2, Y));
    upon(EARLY, new EpochConfirmed(C, 4, 1)).endsWith(answer(EARLY, 1));
  }

  @Test
  void aQueryIsConfirmedOnlyByARoundThatBeganAfterItArrived() {
    lead();
    upon(EARLY, LATE).containsExactly(asked(B, 1), asked(C, 1));
    upon(new EpochConfirmed(B, 4, 1), new EpochConfirmed(C, 4, 1))
        .endsWith(answer(EARLY, 0), asked(B, 2), asked(C, 2))
        .doesNotContain(answer(LATE, 0));
    upon(new EpochConfirmed(B, 4, 2)).endsWith(answer(LATE, 0));
  }

  @Test
  void aQueryThatComesBeforeTheReadIsOverWaitsForIt() {
    upon(running(4), EARLY).isEmpty();
    lead().containsExactly(asked(B, 1), asked(C, 1));
  }

  @Test
  void aDeposedLeaderAnswersNoQuery() {
    lead();
    upon(EARLY, STOP_ALL);
    upon(new EpochConfirmed(B, 4, 1), LATE).isEmpty();
  }

  @Test
  void noRoundStartsAfterAStopMarkerThatTheReadFound() {
    lead(MARKER);
    upon(EARLY).isEmpty();
  }

  @Test
  void noRoundStartsAfterAStopMarkerThatWasProposed() {
    lead();
    upon(write(1, MARKER));
    upon(EARLY).isEmpty();
  }

  @Test
  void thePresentEpochIsConfirmedAndItsDecisionsPassedOn() {
    upon(running(2), new ConfirmEpoch(B, 2, 7, 5))
        .containsExactly(sent(B, new EpochConfirmed(A, 2, 7)), sent(A, new Decided(B, 2, 5)));
  }

  @Test
  void noOtherEpochIsConfirmed() {
    upon(new ConfirmEpoch(B, 2, 1, 0)).isEmpty();
    upon(running(3), new ConfirmEpoch(B, 2, 1, 0), new ConfirmEpoch(B, 5, 1, 0)).isEmpty();
  }

  @Test
  void anEpochIsNotConfirmedOnceItHasBeenHalted() {
    upon(running(2), STOP_ALL);
    upon(new ConfirmEpoch(B, 2, 1, 0)).isEmpty();
  }

  private static Object asked(ProcessId voter, long round) {
    return new StubbornLinks.Send(CONFIRM, voter, new ConfirmEpoch(A, 4, round, 0));
  }

  private static Object answer(AskReadIndex request, long slot) {
    return sent(request.sender(), new ReadIndex(A, request.queries(), slot));
  }
}
