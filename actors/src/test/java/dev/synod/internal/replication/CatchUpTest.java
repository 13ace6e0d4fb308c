package dev.synod.internal.replication;

import static dev.synod.fixture.Cast.A;
import static dev.synod.fixture.Cast.B;
import static dev.synod.fixture.Cast.C;
import static dev.synod.fixture.Cast.TUNING;
import static dev.synod.fixture.Cast.VOTERS;
import static dev.synod.fixture.Cast.X;
import static dev.synod.fixture.Cast.Y;
import static dev.synod.fixture.Cast.valueWith;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.fixture.LayerTest;
import dev.synod.internal.replication.CatchUp.Compacted;
import dev.synod.internal.replication.CatchUp.Indicated;
import dev.synod.internal.replication.CatchUp.Noticed;
import dev.synod.internal.replication.CatchUpMessage.AskAhead;
import dev.synod.internal.replication.CatchUpMessage.AskDecided;
import dev.synod.internal.replication.CatchUpMessage.Behind;
import dev.synod.internal.replication.CatchUpMessage.Forgotten;
import dev.synod.internal.replication.CatchUpMessage.Progress;
import dev.synod.internal.replication.Replicator.Reached;
import dev.synod.paxos.Indication;
import dev.synod.paxos.LoggedEpochConsensus.Learn;
import dev.synod.paxos.Notice;
import dev.synod.paxos.ProcessId;
import dev.synod.paxos.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Catch-up at process A. */
class CatchUpTest extends LayerTest<CatchUp.Input> {
  private record SnapshotWanted(ProcessId peer, long after) {}

  private final AtomicLong backlogs = new AtomicLong();
  private final List<Boolean> caughtUp = new ArrayList<>();

  @BeforeEach
  void recoverAnEmptyLog() {
    restart();
    var first = new Progress(A, 0, true, 0);
    upon(new Indicated(new Indication.Recovered(0)))
        .containsExactly(sent(B, first), sent(C, first));
  }

  @Test
  void departureProgressIsComparedAtAFlatRate() {
    var progress = new Progress(A, 0, true, 0);
    for (int second = 0; second < 20; second++) {
      after(TUNING.progressInterval()).containsExactly(sent(B, progress), sent(C, progress));
    }
  }

  @Test
  void peersThatAreLevelAreAnsweredOnceAndThenOnlyReminded() {
    var level = new Progress(A, 0, false, 0);
    upon(new Progress(B, 0, true, 0), new Progress(C, 0, false, 0))
        .containsExactly(new Reached(B, 0), sent(B, level), new Reached(C, 0));
    for (int second = 1; second < 10; second++) {
      after(TUNING.progressInterval()).isEmpty();
    }
    after(TUNING.progressInterval()).containsExactly(sent(B, level), sent(C, level));
    upon(chosen(1, X), new Progress(C, 1, false, 0));
    after(TUNING.progressInterval()).containsExactly(sent(B, new Progress(A, 1, true, 0)));
  }

  @Test
  void asksOnePeerAtATimeAndPageAfterPage() {
    upon(new Progress(B, 3, true, 0), new Progress(C, 3, true, 0))
        .containsExactly(new Reached(B, 3), sent(B, new AskDecided(A, 0)), new Reached(C, 3));
    after(TUNING.retransmitAfter()).isEmpty();
    upon(new Progress(C, 3, true, 0)).endsWith(sent(C, new AskDecided(A, 0)));
    upon(learnedFromC(0), missingFromC(0)).as("a page beyond a gap").containsExactly(toldC(0));
    upon(learnedFromC(1), missingFromC(1))
        .containsExactly(toldC(1), sent(C, new AskDecided(A, 1)), sent(C, new AskAhead(A, 1, 1)));
    upon(learnedFromC(3)).endsWith(toldC(3));
  }

  @Test
  void itAsksAheadAndAgainAndSaysOnceItHasBeenBehindForLong() {
    upon(missingFromC(0), learnedFromC(1), missingFromC(1));
    upon(learnedFromC(2), missingFromC(2))
        .containsExactly(toldC(2), sent(C, new AskAhead(A, 2, 1)), sent(C, new AskAhead(A, 2, 2)));
    upon(chosen(1, X), chosen(2, Y));
    after(TUNING.retransmitAfter()).containsExactly(sent(C, new AskDecided(A, 2)));
    after(TUNING.progressInterval().multipliedBy(2))
        .contains(sent(B, new Behind(A, true)), sent(C, new Behind(A, true)));

    upon(learnedFromC(3));
    after(TUNING.retransmitAfter())
        .containsExactly(sent(B, new Behind(A, false)), sent(C, new Behind(A, false)));
  }

  @Test
  void theSlotsAfterASnapshotThatIsBeingFetchedOutliveTheNextWhileTheNodeHasRoom() {
    Value large = valueWith("v".repeat(1024));
    upon(
        new Compacted(1, 1, RunningHash.NONE),
        new CatchUp.Serving(B, 1),
        chosen(2, large),
        new Compacted(2, 1, RunningHash.NONE));
    upon(chosen(3, large));
    upon(new AskDecided(B, 1)).endsWith(sent(B, new Learn(A, 1, List.of(large), 3)));
    upon(new AskAhead(B, 1, 1)).containsExactly(sent(B, new Learn(A, 2, List.of(large), 0)));
    assertThat(backlogs).hasValue(large.weight());

    backlogs.addAndGet(TUNING.callMemoryBytes());
    upon(new Compacted(3, 1, RunningHash.NONE));
    upon(new AskDecided(B, 1)).endsWith(sent(B, new Forgotten(A, 3, RunningHash.NONE)));
    assertThat(backlogs).hasValue(TUNING.callMemoryBytes());
  }

  @Test
  void nothingIsKeptForAPeerThatFallsSilent() {
    upon(new CatchUp.Serving(B, 0), chosen(1, X), new Compacted(1, 1000, RunningHash.NONE));
    after(TUNING.progressInterval().multipliedBy(32));
    upon(new AskDecided(B, 0)).endsWith(sent(B, new Forgotten(A, 1, RunningHash.NONE)));
  }

  @Test
  void afterASnapshotOnlyItsSourceIsAsked() {
    upon(new Forgotten(C, 9, RunningHash.NONE), new CatchUp.Fetching(C, 9));
    upon(new Progress(B, 20, true, 0)).containsExactly(new Reached(B, 20));

    upon(new Compacted(9, 1, RunningHash.NONE), new Forgotten(B, 15, RunningHash.NONE))
        .containsExactly(sent(C, new AskDecided(A, 9)));
  }

  @Test
  void servesOnlyWhatIsChosenAndTellsTheReplicatorHowFarTheAskerIs() {
    upon(chosen(1, X), new AskDecided(C, 0), new AskDecided(C, 1))
        .containsExactly(
            new Reached(C, 0), sent(C, new Learn(A, 0, List.of(X), 1)), new Reached(C, 1));
  }

  @Test
  void servesAPageThatFitsOneMessage() {
    Value large = valueWith("v".repeat(1024));
    upon(chosen(1, X), chosen(2, large), chosen(3, large));
    upon(new AskDecided(C, 0)).endsWith(sent(C, new Learn(A, 0, List.of(X, large), 3)));
    upon(new AskDecided(C, 2)).endsWith(sent(C, new Learn(A, 2, List.of(large), 3)));
  }

  @Test
  void belowTheFloorThereIsOnlyTheSnapshot() {
    upon(new Forgotten(C, 9, RunningHash.NONE)).containsExactly(new SnapshotWanted(C, 0));
    upon(
            new Compacted(9, 1, RunningHash.NONE),
            new Forgotten(C, 9, RunningHash.NONE),
            chosen(10, Y))
        .isEmpty();
    upon(new AskDecided(B, 8)).endsWith(sent(B, new Forgotten(A, 9, RunningHash.NONE)));
    upon(new AskDecided(B, 9)).endsWith(sent(B, new Learn(A, 9, List.of(Y), 10)));
  }

  @Test
  void aSnapshotKeepsTheSlotsAboveIt() {
    upon(chosen(1, X), chosen(2, Y), new Compacted(1, 1, RunningHash.NONE));
    upon(new AskDecided(B, 0)).endsWith(sent(B, new Forgotten(A, 1, RunningHash.NONE)));
    upon(new AskDecided(B, 1)).endsWith(sent(B, new Learn(A, 1, List.of(Y), 2)));
  }

  @Test
  void aLogThatIsStillBeingReadComparesWithNobody() {
    restart();
    upon(
            chosen(1, X),
            new Progress(B, 3, true, 0),
            new AskDecided(C, 0),
            new Forgotten(C, 9, RunningHash.NONE))
        .isEmpty();
    after(TUNING.progressInterval()).isEmpty();
  }

  @Test
  void itIsCaughtUpOnceAPeerHasReportedAndNoneIsAhead() {
    upon(chosen(1, X), new Progress(B, 2, false, 0));
    assertThat(caughtUp).isEmpty();
    upon(chosen(2, Y));
    assertThat(caughtUp).containsExactly(true);
    upon(new Progress(C, 3, false, 0));
    assertThat(caughtUp).containsExactly(true, false);
  }

  private void restart() {
    var neighbours =
        new CatchUp.Neighbours(
            link(),
            neighbour(),
            (peer, after) -> neighbour().tell(new SnapshotWanted(peer, after)),
            progress -> {},
            caughtUp::add,
            backlogs,
            (peer, slot) -> {});
    start(CatchUp.create(A, TUNING, () -> now(), neighbours));
    upon(new CatchUp.Members(VOTERS.voters()));
  }

  private static Indicated chosen(long slot, Value value) {
    return new Indicated(new Indication.Chosen(slot, value));
  }

  private static Noticed learnedFromC(long through) {
    return new Noticed(new Notice.Learned(C, through));
  }

  private static Noticed missingFromC(long after) {
    return new Noticed(new Notice.Missing(C, after));
  }

  private static Object toldC(long decided) {
    return sent(C, new Progress(A, decided, false, 0));
  }
}
