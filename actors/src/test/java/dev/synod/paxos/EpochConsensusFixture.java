package dev.synod.paxos;

import static dev.synod.fixture.Cast.A;
import static dev.synod.fixture.Cast.TUNING;
import static dev.synod.fixture.Cast.VOTERS;
import static dev.synod.fixture.Cast.valueWith;

import dev.synod.fixture.LayerTest;
import dev.synod.paxos.EpochMessage.Accept;
import dev.synod.paxos.EpochMessage.State;
import dev.synod.paxos.LoggedEpochConsensus.Init;
import java.time.Duration;
import java.util.List;
import org.assertj.core.api.ListAssert;
import org.junit.jupiter.api.BeforeEach;

/** Algorithm 5.9 at process A, which stores each decision at once. */
abstract class EpochConsensusFixture extends LayerTest<LoggedEpochConsensus.Input> {
  /** Two of these do not fit in one message. */
  static final Value LARGE = valueWith("v".repeat(1024));

  static final Object STOP_ALL = new StubbornBroadcast.StopAll();

  Duration decisionDelay = Duration.ZERO;

  @BeforeEach
  final void startWithNothingStored() {
    restart()
        .containsExactly(new Notice.Configured(VOTERS), new Notice.Retrieved(0), recovered(0, 0));
  }

  final ListAssert<Object> restart() {
    var settings =
        new LoggedEpochConsensus.Settings(A, VOTERS, decisionDelay, TUNING.maxBatchBytes());
    return start(
        LoggedEpochConsensus.create(
            settings, disk.store(), links(), neighbour(), neighbour()::tell));
  }

  static Init init(long ets, ProcessId leader) {
    return new Init(new Epoch(ets, leader));
  }

  static Accept accept(ProcessId sender, long ets, Long... slots) {
    return new Accept(sender, ets, List.of(slots));
  }

  /** A whole STATE, from a process that knows of no decision. */
  static State state(ProcessId sender, long ets, AcceptedValue... entries) {
    return new State(sender, ets, 1, 0, List.of(entries), false);
  }

  static Object running(long ets) {
    return new Notice.Running(ets);
  }

  static Object chosen(long slot, Value value) {
    return new LoggedLeaderDrivenConsensus.EpochChosen(slot, value);
  }

  static Object decide(long through) {
    return new LoggedLeaderDrivenConsensus.EpochDecide(through);
  }

  static Object aborted(long ets) {
    return new LoggedLeaderDrivenConsensus.Aborted(ets);
  }

  static Object recovered(long floor, long decided) {
    return new LoggedLeaderDrivenConsensus.EpochRecovered(floor, decided);
  }
}
