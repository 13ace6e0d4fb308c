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
import dev.synod.paxos.CatchUpMessage.Ask;
import dev.synod.paxos.CatchUpMessage.Forgotten;
import dev.synod.paxos.CatchUpMessage.Learn;
import dev.synod.paxos.EpochMessage.Decided;
import dev.synod.paxos.EpochMessage.Poll;
import dev.synod.paxos.EpochMessage.Read;
import dev.synod.paxos.EpochMessage.State;
import dev.synod.paxos.EpochMessage.Vouch;
import dev.synod.paxos.EpochMessage.Write;
import dev.synod.paxos.LoggedEpochConsensus.Abort;
import dev.synod.paxos.LoggedEpochConsensus.Compact;
import dev.synod.paxos.LoggedEpochConsensus.Confirm;
import dev.synod.paxos.LoggedEpochConsensus.Propose;
import dev.synod.paxos.StubbornBroadcast.Broadcast;
import dev.synod.paxos.StubbornBroadcast.Stop;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The clauses marked "only leader ℓ". A leads epoch 4. */
class EpochConsensusLeaderTest extends EpochConsensusFixture {
  private static final Topic READ = Topic.of("READ");
  private static final List<ProcessId> ALL = VOTERS.voters();

  @Test
  void epc1WithNothingAcceptedTheProposalIsWritten() {
    upon(init(4, A), propose(1, X), state(A, 4));
    upon(state(B, 4)).endsWith(write(1, X), new Notice.Leading(4, 2));
  }

  @Test
  void epc4TheValueWithTheHighestTimestampIsWrittenInPlaceOfTheProposal() {
    upon(init(4, A), propose(1, X), propose(2, X));
    upon(state(B, 4, new AcceptedValue(1, 3, Y), new AcceptedValue(2, 2, Y)));
    upon(state(C, 4, new AcceptedValue(1, 2, Z), new AcceptedValue(2, 3, Z)))
        .endsWith(write(1, Y), write(2, Z), new Notice.Leading(4, 3));
  }

  @Test
  void epc2ASlotIsWrittenOnceInAnEpoch() {
    lead();
    upon(propose(1, X), propose(1, Y)).containsExactly(write(1, X));
  }

  @Test
  void epc5AnAbortedLeaderRetiresItsTransmissionsAndDecidesNothing() {
    lead();
    upon(propose(1, X), new Confirm(1));
    upon(new Abort(4))
        .containsExactly(new Stop(Topic.of("POLL"), ALL), stopWrite(1, ALL), aborted(4));
    upon(accept(A, 4, 1L), accept(B, 4, 1L), propose(2, Y), new Confirm(2)).isEmpty();
  }

  @Test
  void departureAFollowerOutsideTheMajorityGetsChosenSlotsInOneMessage() {
    lead();
    upon(propose(1, X), accept(A, 4, 1L), accept(B, 4, 1L));
    upon(propose(2, Y))
        .containsExactly(
            new Broadcast(new Topic("WRITE", 2), List.of(A, B), new Write(A, 4, 2, Y, 1)));
    upon(accept(A, 4, 2L), accept(B, 4, 2L), propose(3, Z), accept(A, 4, 3L), accept(B, 4, 3L));
    after(Duration.ofMillis(20))
        .contains(sent(C, new CatchUpMessage.Learn(A, 1, List.of(Y, Z), 3)));
  }

  @Test
  void departureAWriteThatTheMajorityLeavesUnansweredSoonGoesToTheRest() {
    lead();
    upon(propose(1, X), accept(A, 4, 1L), accept(B, 4, 1L), propose(2, Y));
    after(Duration.ofMillis(20))
        .contains(new Broadcast(new Topic("WRITE", 2), List.of(C), new Write(A, 4, 2, Y, 1)));
  }

  @Test
  void epc5AnAbortedReadLeadsNowhere() {
    upon(init(4, A));
    upon(new Abort(4)).containsExactly(new Stop(READ, ALL), aborted(4));
    upon(state(B, 4), state(C, 4)).isEmpty();
  }

  @Test
  void departureEveryEpochReadsAndOnlyOnceItIsStored() {
    disk.eventsAre(Fate.HELD);
    upon(init(4, A)).isEmpty();
    onceStored().containsExactly(new Broadcast(READ, ALL, new Read(A, 4, 1)));
  }

  @Test
  void departureWhatTheReadFindsIsRewrittenWithoutAProposalAndGapsAreFilled() {
    upon(init(4, A), state(A, 4));
    upon(state(B, 4, new AcceptedValue(2, 2, Y)))
        .endsWith(write(1, Value.NO_OP), write(2, Y), new Notice.Leading(4, 3));
  }

  @Test
  void departureARecoveredLeaderNeverLeadsItsEpochAgain() {
    lead();
    upon(propose(1, X));
    restart();
    upon(init(4, A), propose(1, Y), state(B, 4), state(C, 4), accept(B, 4, 1L), accept(C, 4, 1L))
        .isEmpty();
  }

  @Test
  void departureNobodyLeadsEpochZero() {
    upon(init(0, A), new Propose(0, 1, X, false), new Write(B, 0, 1, X, 0)).isEmpty();
  }

  @Test
  void departureStatesAreCountedByVoterAndByEpoch() {
    upon(init(4, A));
    upon(state(B, 4), state(B, 4), state(C, 1), state(new ProcessId("c", 99), 4))
        .containsExactly(new Stop(READ, List.of(B)));
  }

  @Test
  void departureAcceptsAreASetAndTheirMajorityFiresOnce() {
    lead();
    upon(propose(1, X));
    upon(accept(B, 4, 1L), accept(B, 4, 1L), accept(C, 1, 1L))
        .containsExactly(stopWrite(1, List.of(B)));
    upon(accept(C, 4, 1L)).containsExactly(stopWrite(1, ALL), decided(A, 1));
    upon(accept(A, 4, 1L), accept(C, 4, 1L), state(C, 4)).isEmpty();
  }

  @Test
  void departureTheLeaderCountsItselfOnlyThroughItsOwnAccept() {
    lead();
    disk.eventsAre(Fate.HELD);
    upon(propose(1, X), accept(B, 4, 1L), new Write(A, 4, 1, X, 0))
        .containsExactly(write(1, X), stopWrite(1, List.of(B)));
    onceStored().containsExactly(sent(A, accept(A, 4, 1L)));
    upon(accept(A, 4, 1L)).contains(decided(A, 1));
  }

  @Test
  void slotsAreDecidedInOrder() {
    lead();
    upon(propose(1, X), propose(2, Y));
    upon(accept(B, 4, 2L), accept(C, 4, 2L)).containsExactly(stopWrite(2, List.of(B)));
    upon(accept(B, 4, 1L), accept(C, 4, 1L)).endsWith(decided(A, 2));
  }

  @Test
  void followersHearDecidedAtOnceIfOneWaitsAndOtherwiseShortly() {
    lead();
    upon(propose(1, X), accept(A, 4, 1L), accept(B, 4, 1L)).endsWith(decided(A, 1));
    after(Duration.ofMillis(20)).containsExactly(decided(B, 1), decided(C, 1));
    upon(new Propose(4, 2, Y, true), accept(A, 4, 2L), accept(B, 4, 2L))
        .endsWith(decided(A, 2), decided(B, 2), decided(C, 2));
  }

  @Test
  void departureAStateThatLeavesSlotsOutCountsOnlyOnceTheyAreLearned() {
    upon(init(4, A), propose(1, X), state(A, 4));
    upon(new State(B, 4, 1, 1, List.of(), false))
        .containsExactly(new Stop(READ, List.of(B)), sent(B, new Ask(A, 0)));
    upon(new Learn(B, 0, List.of(Y), 1))
        .contains(chosen(1, Y), new Notice.Leading(4, 2))
        .doesNotHaveAnyElementsOfTypes(Broadcast.class);
  }

  @Test
  void nothingIsWrittenAtOrBelowAFloorThatWasReported() {
    upon(init(4, A), propose(1, X), state(A, 4), new State(B, 4, 1, 9, List.of(), false));
    upon(new Forgotten(B, 9)).containsExactly(new Notice.Behind(B, 0));
    upon(new Compact(9, VOTERS), propose(9, X))
        .contains(new Notice.Leading(4, 10))
        .doesNotHaveAnyElementsOfTypes(Broadcast.class);
  }

  @Test
  void aStateInPagesCountsOnlyWhenComplete() {
    var firstPage = new State(B, 4, 1, 0, List.of(new AcceptedValue(1, 2, X)), true);
    upon(init(4, A), state(A, 4));
    upon(firstPage, firstPage).containsExactly(new Broadcast(READ, List.of(B), new Read(A, 4, 2)));
    upon(new State(B, 4, 2, 0, List.of(new AcceptedValue(2, 2, Y)), false))
        .endsWith(write(1, X), write(2, Y), new Notice.Leading(4, 3));
  }

  @Test
  void aQueryWaitsForAMajorityOfItsOwnRoundAndForTheSlotsThatTheReadFound() {
    upon(init(4, A), state(A, 4), state(B, 4, new AcceptedValue(3, 2, Y)));
    upon(new Confirm(2))
        .containsExactly(new Broadcast(Topic.of("POLL"), ALL, new Poll(A, 4, 2, 0)));
    upon(new Vouch(A, 4, 2), new Vouch(A, 4, 2), new Vouch(B, 4, 1), new Vouch(B, 1, 2)).isEmpty();
    upon(new Vouch(C, 4, 2)).endsWith(new Notice.Confirmed(2, 3));
  }

  @Test
  void nothingIsWrittenOrConfirmedAfterAStopMarker() {
    var marker = Value.stopMarker(Cast.WITHOUT_C);
    upon(init(4, A), state(A, 4, new AcceptedValue(2, 3, Y)));
    upon(state(B, 4, new AcceptedValue(1, 2, marker)))
        .endsWith(write(1, marker), new Notice.Leading(4, 2));
    upon(propose(2, X), new Confirm(1)).isEmpty();
  }

  @Test
  void aSilentFollowerIsSentOneWindowAndTheRestWhenItCatchesUp() {
    lead();
    for (long slot = 1; slot <= 7; slot++) {
      upon(propose(slot, LARGE), accept(A, 4, slot), accept(B, 4, slot));
    }
    var held = new Write(A, 4, 8, X, 7);
    upon(propose(8, X)).containsExactly(new Broadcast(new Topic("WRITE", 8), List.of(A, B), held));
    upon(new Ask(C, 7)).containsExactly(new Broadcast(new Topic("WRITE", 8), List.of(C), held));
  }

  @Test
  void theLeaderIsSentEveryWriteHoweverFarBehindItsOwnDiskIs() {
    lead();
    for (long slot = 1; slot <= 10; slot++) {
      tell(propose(slot, LARGE));
      assertThat(heard(Broadcast.class).get(0).to()).contains(A);
      upon(accept(B, 4, slot), accept(C, 4, slot));
    }
  }

  private void lead() {
    upon(init(4, A), state(A, 4), state(B, 4)).endsWith(new Notice.Leading(4, 1));
  }

  private static Propose propose(long slot, Value value) {
    return new Propose(4, slot, value, false);
  }

  private static Broadcast write(long slot, Value value) {
    return new Broadcast(new Topic("WRITE", slot), ALL, new Write(A, 4, slot, value, 0));
  }

  private static Stop stopWrite(long slot, List<ProcessId> to) {
    return new Stop(new Topic("WRITE", slot), to);
  }

  private static Object decided(ProcessId to, long through) {
    return sent(to, new Decided(A, 4, through));
  }
}
