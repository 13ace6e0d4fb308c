package dev.synod.paxos;

import static dev.synod.fixture.Cast.A;
import static dev.synod.fixture.Cast.B;
import static dev.synod.fixture.Cast.C;
import static dev.synod.fixture.Cast.VOTERS;
import static dev.synod.fixture.Cast.X;
import static dev.synod.fixture.Cast.Y;
import static dev.synod.fixture.Cast.Z;

import dev.synod.fixture.Cast;
import dev.synod.fixture.TestDisk.Fate;
import dev.synod.paxos.EpochMessage.Decided;
import dev.synod.paxos.EpochMessage.Read;
import dev.synod.paxos.EpochMessage.State;
import dev.synod.paxos.EpochMessage.Write;
import dev.synod.paxos.LoggedEpochConsensus.Abort;
import dev.synod.paxos.LoggedEpochConsensus.Compact;
import dev.synod.paxos.LoggedEpochConsensus.Learn;
import dev.synod.paxos.LoggedEpochConsensus.Propose;
import dev.synod.paxos.StubbornBroadcast.Broadcast;
import dev.synod.paxos.StubbornBroadcast.Stop;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The clauses marked "only leader ℓ". A leads epoch 4. */
class EpochConsensusLeaderTest extends EpochConsensusFixture {
  private static final Topic READ = Topic.of("READ");
  private static final List<ProcessId> ALL = VOTERS.voters();

  @Test
  void epc1WithNothingAcceptedTheProposalIsWritten() {
    upon(init(4, A), propose(1, X), state(A, 4));
    upon(state(B, 4)).endsWith(leading(0, X), write(1, X));
  }

  @Test
  void epc4TheValueWithTheHighestTimestampIsWrittenInPlaceOfTheProposal() {
    upon(init(4, A), propose(1, X), propose(2, X));
    upon(state(B, 4, new AcceptedValue(1, 3, Y), new AcceptedValue(2, 2, Y)));
    upon(state(C, 4, new AcceptedValue(1, 2, Z), new AcceptedValue(2, 3, Z)))
        .endsWith(leading(0, Y, Z), write(1, Y), write(2, Z));
  }

  @Test
  void epc2ASlotIsWrittenOnceInAnEpoch() {
    lead();
    upon(propose(1, X), propose(1, Y)).containsExactly(write(1, X));
  }

  @Test
  void epc5AnAbortedLeaderRetiresItsTransmissionsAndDecidesNothing() {
    lead();
    upon(propose(1, X));
    upon(new Abort(4)).containsExactly(STOP_ALL, aborted(4));
    upon(accept(A, 4, 1L), accept(B, 4, 1L), propose(2, Y)).isEmpty();
  }

  @Test
  void epc5AnAbortedReadLeadsNowhere() {
    upon(init(4, A));
    upon(new Abort(4)).containsExactly(STOP_ALL, aborted(4));
    upon(state(B, 4), state(C, 4)).isEmpty();
  }

  @Test
  void departureEveryEpochReadsAndOnlyOnceItIsStored() {
    disk.eventsAre(Fate.HELD);
    upon(init(4, A)).isEmpty();
    onceStored().containsExactly(running(4), new Broadcast(READ, ALL, new Read(A, 4, 1)));
  }

  @Test
  void departureWhatTheReadFindsIsRewrittenWithoutAProposalAndGapsAreFilled() {
    upon(init(4, A), state(A, 4));
    upon(state(B, 4, new AcceptedValue(2, 2, Y)))
        .endsWith(leading(0, Value.NO_OP, Y), write(1, Value.NO_OP), write(2, Y));
  }

  @Test
  void departureARecoveredLeaderNeverLeadsItsEpochAgain() {
    lead();
    upon(propose(1, X));
    restart();
    upon(init(4, A), propose(1, Y), state(B, 4), state(C, 4), accept(B, 4, 1L), accept(C, 4, 1L))
        .containsExactly(running(4));
  }

  @Test
  void departureNobodyLeadsEpochZero() {
    upon(init(0, A), new Propose(0, 1, X), new Write(B, 0, 1, X, 0)).isEmpty();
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
    upon(accept(B, 4, 1L), accept(B, 4, 1L), accept(C, 1, 1L)).containsOnly(stopWrite(1, B));
    upon(accept(C, 4, 1L)).containsExactly(stopWrite(1, C), decided(1));
    upon(accept(A, 4, 1L), accept(C, 4, 1L), state(C, 4))
        .containsExactly(stopWrite(1, A), stopWrite(1, C));
  }

  @Test
  void aWriteCarriesTheLatestDecisionAlong() {
    lead();
    upon(propose(1, X), accept(A, 4, 1L), accept(B, 4, 1L));
    upon(propose(2, Y))
        .containsExactly(new Broadcast(Topic.write(2), ALL, new Write(A, 4, 2, Y, 1)));
  }

  @Test
  void departureTheLeaderCountsItselfOnlyThroughItsOwnAccept() {
    lead();
    disk.eventsAre(Fate.HELD);
    upon(propose(1, X), accept(B, 4, 1L), new Write(A, 4, 1, X, 0))
        .containsExactly(write(1, X), stopWrite(1, B));
    onceStored().containsExactly(sent(A, accept(A, 4, 1L)));
    upon(accept(A, 4, 1L)).contains(decided(1));
  }

  @Test
  void slotsAreDecidedInOrder() {
    lead();
    upon(propose(1, X), propose(2, Y));
    upon(accept(B, 4, 2L), accept(C, 4, 2L)).containsExactly(stopWrite(2, B), stopWrite(2, C));
    upon(accept(B, 4, 1L), accept(C, 4, 1L)).endsWith(decided(2));
  }

  @Test
  void departureAStateThatLeavesSlotsOutCountsOnlyOnceTheyAreLearned() {
    upon(init(4, A), propose(1, X), state(A, 4));
    upon(new State(B, 4, 1, 1, List.of(), false))
        .containsExactly(new Stop(READ, List.of(B)), new Notice.Missing(B, 0));
    upon(new Learn(B, 0, List.of(Y), 1))
        .contains(chosen(1, Y), leading(1))
        .doesNotHaveAnyElementsOfTypes(Broadcast.class);
  }

  @Test
  void nothingIsWrittenAtOrBelowAFloorThatWasReported() {
    upon(init(4, A), propose(1, X), state(A, 4), new State(B, 4, 1, 9, List.of(), false))
        .endsWith(new Notice.Missing(B, 0));
    upon(new Compact(9, VOTERS), propose(9, X))
        .contains(leading(9))
        .doesNotHaveAnyElementsOfTypes(Broadcast.class);
  }

  @Test
  void aStateInPagesCountsOnlyWhenComplete() {
    var firstPage = new State(B, 4, 1, 0, List.of(new AcceptedValue(1, 2, X)), true);
    upon(init(4, A), state(A, 4));
    upon(firstPage, firstPage).containsExactly(new Broadcast(READ, List.of(B), new Read(A, 4, 2)));
    upon(new State(B, 4, 2, 0, List.of(new AcceptedValue(2, 2, Y)), false))
        .endsWith(leading(0, X, Y), write(1, X), write(2, Y));
  }

  @Test
  void nothingIsWrittenAfterAStopMarker() {
    var marker = Value.stopMarker(Cast.WITHOUT_C);
    upon(init(4, A), state(A, 4, new AcceptedValue(2, 3, Y)));
    upon(state(B, 4, new AcceptedValue(1, 2, marker)))
        .endsWith(leading(0, marker), write(1, marker));
    upon(propose(2, X)).isEmpty();
  }

  private void lead() {
    upon(init(4, A), state(A, 4), state(B, 4)).endsWith(leading(0));
  }

  private static Propose propose(long slot, Value value) {
    return new Propose(4, slot, value);
  }

  private static Broadcast write(long slot, Value value) {
    return new Broadcast(Topic.write(slot), ALL, new Write(A, 4, slot, value, 0));
  }

  private static Stop stopWrite(long slot, ProcessId to) {
    return new Stop(Topic.write(slot), List.of(to));
  }

  private static Object decided(long through) {
    return new Broadcast(Topic.of("DECIDED"), ALL, new Decided(A, 4, through));
  }

  private static Object leading(long decided, Value... rewritten) {
    return new Notice.Leading(4, VOTERS, decided, List.of(rewritten));
  }
}
