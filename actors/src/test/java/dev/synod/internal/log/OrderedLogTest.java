package dev.synod.internal.log;

import static dev.synod.fixture.Cast.A;
import static dev.synod.fixture.Cast.B;
import static dev.synod.fixture.Cast.TUNING;
import static dev.synod.fixture.Cast.VOTERS;
import static dev.synod.fixture.Cast.X;
import static dev.synod.fixture.Cast.Y;
import static dev.synod.fixture.Cast.text;
import static dev.synod.fixture.Cast.valueWith;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.fixture.Cast;
import dev.synod.fixture.LayerTest;
import dev.synod.internal.log.Delivery.Await;
import dev.synod.internal.log.Delivery.Deliver;
import dev.synod.internal.log.Delivery.Evaluate;
import dev.synod.internal.log.Delivery.Replayed;
import dev.synod.internal.log.Delivery.Restore;
import dev.synod.internal.log.Delivery.TakeSnapshot;
import dev.synod.internal.log.OrderedLog.Attach;
import dev.synod.internal.log.OrderedLog.ChangeTo;
import dev.synod.internal.log.OrderedLog.Indicated;
import dev.synod.internal.log.OrderedLog.Leading;
import dev.synod.internal.log.OrderedLog.Neighbours;
import dev.synod.internal.log.OrderedLog.Stored;
import dev.synod.internal.log.ReplicaReport.Consumed;
import dev.synod.internal.log.ReplicaReport.Detach;
import dev.synod.internal.log.ReplicaReport.SnapshotFailed;
import dev.synod.internal.protocol.Answer;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Submit;
import dev.synod.internal.replication.ReadIndexMessage.AskReadIndex;
import dev.synod.internal.replication.Replicator.Urgent;
import dev.synod.internal.snapshot.Snapshot;
import dev.synod.internal.snapshot.SnapshotTransfer;
import dev.synod.paxos.Epoch;
import dev.synod.paxos.Indication;
import dev.synod.paxos.LoggedEpochConsensus.Compact;
import dev.synod.paxos.LoggedLeaderDrivenConsensus.Propose;
import dev.synod.paxos.ProcessId;
import dev.synod.paxos.Value;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import org.apache.pekko.util.ByteString;
import org.junit.jupiter.api.Test;

/** The log at process A. Its window is 8 KiB, and it snapshots after 16 KiB. */
class OrderedLogTest extends LayerTest<OrderedLog.Input> {
  private static final Snapshot EMPTY = Snapshot.initial(VOTERS);
  private static final String CLIENT = "client:1";
  private static final long CALLER = 7;
  private static final Batch QUERIES = Batch.of(CALLER, -1, 1, 0, List.of());
  private static final Value FOUR_KIB = valueWith("v".repeat(4096 - Value.NO_OP.weight()));

  private record Answered(String address, Answer answer) {}

  private long room = Long.MAX_VALUE;

  @Test
  void deliversTheSnapshotThenTheStoredSlotsAndSaysWhenItHasReplayed() {
    startLog(false);
    upon(new Attach(neighbour()), chosen(4, X), chosen(5, Y), decide(5, Y)).isEmpty();
    upon(recovered(3)).isEmpty();
    upon(new Stored(snapshot(4)))
        .containsExactly(
            new Compact(4, VOTERS),
            new SnapshotTransfer.Offer(snapshot(4)),
            new Restore(snapshot(4)),
            new Deliver(5, Y),
            new Replayed());
  }

  @Test
  void deliversEachSlotOnceAsSoonAsItIsChosen() {
    startWithReplica(false);
    upon(chosen(1, X), chosen(2, Y)).containsExactly(new Deliver(1, X), new Deliver(2, Y));
    upon(chosen(2, Y), decide(1, X)).isEmpty();
  }

  @Test
  void namedDecisionsAreDeliveredOnlyOnceLogged() {
    startWithReplica(true);
    upon(chosen(1, X), chosen(2, Y)).isEmpty();
    upon(decide(1, X)).containsExactly(new Deliver(1, X));
  }

  @Test
  void refusesToRunWhenTheMachineSnapshotIsMissing() {
    startLog(false);
    upon(recovered(9), new Stored(EMPTY)).last().asString().contains("is missing");
    startLog(false);
    upon(new Stored(snapshot(8)), recovered(9)).last().asString().contains("is missing");
  }

  @Test
  void aFollowerForwardsEachRepeatOfABatchToTheLeader() {
    startWithReplica(false);
    upon(newLeader(new Epoch(2, B)));
    for (int repeat = 0; repeat < 2; repeat++) {
      upon(submit(batch(1)))
          .containsExactly(new Await(batch(1).id(), CLIENT), sent(B, new Forward(A, batch(1))));
    }
  }

  @Test
  void theLeaderProposesAboveWhatItsReadFoundAndGivesARepeatNoSecondSlot() {
    startWithReplica(false);
    upon(newLeader(new Epoch(4, A)), forward(1), new Leading(1, 1)).isEmpty();
    upon(new Leading(4, 6)).containsExactly(firstProposal(6, batch(1).bytes()));
    upon(forward(1)).isEmpty();
  }

  @Test
  void aBatchThatLostItsSlotIsProposedAgainWhenItsCallerInsists() {
    lead();
    upon(forward(1), chosen(1, X));
    upon(forward(1)).containsExactly(proposal(2, batch(1).bytes()));
  }

  @Test
  void aLeaderNeverProposesInASlotThatItKnowsIsChosen() {
    lead();
    upon(chosen(1, X), chosen(2, Y), chosen(3, X));
    upon(forward(1)).containsExactly(firstProposal(4, batch(1).bytes()));
    upon(new Stored(snapshot(7)));
    upon(forward(2)).containsExactly(proposal(8, batch(2).bytes()));
    upon(new Stored(snapshot(9)), newLeader(new Epoch(7, A)), new Leading(7, 1));
    upon(forward(3)).containsExactly(firstProposal(10, batch(3).bytes()));
  }

  @Test
  void batchesThatWaitShareASlot() {
    lead();
    upon(forward(1), forward(2), forward(3), forward(4))
        .filteredOn(Propose.class::isInstance)
        .hasSize(2);
    upon(chosen(1, X)).contains(proposal(3, batch(3).bytes().concat(batch(4).bytes())));
  }

  @Test
  void aLeaderThatReturnsDoesNotReuseTheSlotsOfItsOpenProposals() {
    lead();
    upon(forward(1), newLeader(new Epoch(4, A)), new Leading(4, 1));
    upon(forward(2)).containsExactly(firstProposal(2, batch(2).bytes()));
  }

  @Test
  void aQueryWaitsForItsSlotAndThenForThatSlotsDelivery() {
    startWithReplica(false);
    upon(newLeader(new Epoch(2, B)), submit(QUERIES))
        .containsExactly(sent(B, new AskReadIndex(A, QUERIES.id())));
    upon(chosen(1, X), new OrderedLog.ReadIndexFound(QUERIES.id(), 2))
        .containsExactly(new Deliver(1, X));
    upon(chosen(2, Y)).containsExactly(new Deliver(2, Y), new Evaluate(QUERIES, CLIENT));
  }

  @Test
  void aSlowReplicaIsSentOneWindow() {
    startWithReplica(false);
    choose(1, 3);
    assertThat(heard(Deliver.class)).extracting(Deliver::slot).containsExactly(1L, 2L);
    upon(submit(batch(1))).isEmpty();
    upon(new Consumed(TUNING.windowBytes())).contains(new Deliver(3, FOUR_KIB));
  }

  @Test
  void slotsAreDroppedOnlyOnceADurableSnapshotCoversThem() {
    startWithReplica(false);
    choose(1, 5);
    then().doesNotContain(new TakeSnapshot());
    upon(new Consumed(3 * TUNING.windowBytes()), new Consumed(4 * TUNING.windowBytes()))
        .containsOnlyOnce(new TakeSnapshot())
        .doesNotHaveAnyElementsOfTypes(Compact.class);
    upon(new SnapshotFailed()).containsExactly(new TakeSnapshot());
    upon(new Stored(snapshot(5)))
        .containsExactly(new Compact(5, VOTERS), new SnapshotTransfer.Offer(snapshot(5)));
  }

  @Test
  void makesRoomOnlyWhenItHasMoreToDropThanItsLastSnapshotTook() {
    startWithReplica(false);
    upon(new OrderedLog.MakeRoom()).isEmpty();
    upon(chosen(1, X), new OrderedLog.MakeRoom(), new OrderedLog.MakeRoom())
        .containsExactly(new Deliver(1, X), new TakeSnapshot());
    upon(new Stored(snapshot(1).withBytes(FOUR_KIB.commands())), chosen(2, Y));
    upon(new OrderedLog.MakeRoom()).isEmpty();
  }

  @Test
  void anIdleLogWithoutAReplicaAsksForASnapshotUntilThereIsRoom() {
    room = 1000;
    var fetch = new SnapshotTransfer.Fetch(Optional.empty(), 0);
    startWithReplica(false);
    upon(chosen(1, FOUR_KIB)).contains(new TakeSnapshot());
    upon(new Detach("It broke.")).containsExactly(fetch);
    after(TUNING.progressInterval()).containsExactly(fetch);
    upon(new Stored(snapshot(1)));
    after(TUNING.progressInterval()).isEmpty();
  }

  @Test
  void aLogThatIsBehindJumpsToAPeersSnapshot() {
    startWithReplica(false);

    upon(new Stored(snapshot(9)), chosen(9, X), chosen(10, Y))
        .endsWith(new Restore(snapshot(9)), new Deliver(10, Y));
  }

  @Test
  void withoutAReplicaItDeclinesCallersButLeadsAndBorrowsSnapshots() {
    lead();
    upon(new Detach("It broke."), submit(batch(1)))
        .containsExactly(
            new Answered(
                CLIENT,
                new Answer.Declined(A, CALLER, "voter a does not serve the machine. It broke.")));
    upon(forward(1)).containsExactly(firstProposal(1, batch(1).bytes()));
    choose(1, 9);
    then().containsExactly(new SnapshotTransfer.Fetch(Optional.empty(), 0));
  }

  @Test
  void eachLeaderOfTheOldVotersProposesTheStopMarker() {
    var marker = new Propose(1, Value.stopMarker(Cast.WITHOUT_C).openingEpoch());
    long ets = Cast.WITHOUT_C.timestampAbove(0, A);
    startWithReplica(false);
    upon(new ChangeTo(Cast.WITHOUT_C)).isEmpty();
    upon(newLeader(new Epoch(1, A)), new Leading(1, 1)).containsExactly(new Urgent(1), marker);
    upon(new ChangeTo(Cast.WITHOUT_C)).isEmpty();
    upon(newLeader(new Epoch(ets, A)), new Leading(ets, 2)).isEmpty();
  }

  private void startLog(boolean deliversOnDecide) {
    var neighbours =
        new Neighbours(
            link(),
            neighbour(),
            neighbour(),
            neighbour(),
            neighbour(),
            spawn(LogBudget.create(room)),
            (address, answer) -> neighbour().tell(new Answered(address, answer)),
            () -> {},
            () -> {},
            () -> 0,
            bytes -> {});
    start(OrderedLog.create(A, TUNING, deliversOnDecide, neighbours));
  }

  private void startWithReplica(boolean deliversOnDecide) {
    startLog(deliversOnDecide);
    upon(new Stored(EMPTY), recovered(0), new Attach(neighbour()))
        .endsWith(new Restore(EMPTY), new Replayed());
  }

  private void lead() {
    startWithReplica(false);
    upon(newLeader(new Epoch(1, A)), new Leading(1, 1)).isEmpty();
  }

  private void choose(long first, long last) {
    LongStream.rangeClosed(first, last).forEach(slot -> tell(chosen(slot, FOUR_KIB)));
  }

  private static Snapshot snapshot(long slot) {
    return new Snapshot(slot, VOTERS, text("state"));
  }

  private static Batch batch(long sequence) {
    return Batch.of(CALLER, 1, sequence, 0, List.of());
  }

  private static OrderedLog.Input submit(Batch batch) {
    return new OrderedLog.Submitted(new Submit(ProcessId.NOBODY, CLIENT, batch, false));
  }

  private static Forward forward(long sequence) {
    return new Forward(B, batch(sequence));
  }

  /** The proposal of a forwarded batch, for whose decision another process waits. */
  private static Object[] firstProposal(long slot, ByteString commands) {
    return new Object[] {new Urgent(slot), new Propose(slot, Value.of(commands).openingEpoch())};
  }

  private static Object[] proposal(long slot, ByteString commands) {
    return new Object[] {new Urgent(slot), new Propose(slot, Value.of(commands))};
  }

  private static Indicated chosen(long slot, Value value) {
    return new Indicated(new Indication.Chosen(slot, value));
  }

  private static Indicated decide(long slot, Value value) {
    return new Indicated(new Indication.Decide(slot, value));
  }

  private static Indicated recovered(long floor) {
    return new Indicated(new Indication.Recovered(floor));
  }

  private static Indicated newLeader(Epoch epoch) {
    return new Indicated(new Indication.NewLeader(epoch));
  }
}
