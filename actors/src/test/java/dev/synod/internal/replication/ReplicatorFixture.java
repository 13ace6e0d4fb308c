package dev.synod.internal.replication;

import static dev.synod.fixture.Cast.A;
import static dev.synod.fixture.Cast.TUNING;
import static dev.synod.fixture.Cast.VOTERS;

import dev.synod.fixture.LayerTest;
import dev.synod.internal.replication.Replicator.Input;
import dev.synod.internal.replication.Replicator.Noticed;
import dev.synod.internal.replication.Replicator.Requested;
import dev.synod.paxos.EpochMessage.Decided;
import dev.synod.paxos.EpochMessage.Write;
import dev.synod.paxos.Notice;
import dev.synod.paxos.ProcessId;
import dev.synod.paxos.StubbornBroadcast;
import dev.synod.paxos.Topic;
import dev.synod.paxos.Value;
import java.util.List;
import org.assertj.core.api.ListAssert;
import org.junit.jupiter.api.BeforeEach;

/** The replicator at process A, with the test in the part of epoch consensus. A leads epoch 4. */
abstract class ReplicatorFixture extends LayerTest<Input> {
  static final Input STOP_ALL = new Requested(new StubbornBroadcast.StopAll());

  @BeforeEach
  final void startReplicator() {
    start(Replicator.create(A, TUNING, link(), neighbour())).isEmpty();
  }

  final ListAssert<Object> lead(Value... rewritten) {
    return upon(running(4), new Noticed(new Notice.Leading(4, VOTERS, 0, List.of(rewritten))));
  }

  static Input running(long ets) {
    return new Noticed(new Notice.Running(ets));
  }

  static Input write(long slot, Value value) {
    return new Requested(
        new StubbornBroadcast.Broadcast(
            Topic.write(slot), VOTERS.voters(), new Write(A, 4, slot, value, slot - 1)));
  }

  static Input acceptedBy(ProcessId acceptor, long slot) {
    return new Requested(new StubbornBroadcast.Stop(Topic.write(slot), List.of(acceptor)));
  }

  static Input decided(long through) {
    return new Requested(
        new StubbornBroadcast.Broadcast(
            Topic.of("DECIDED"), VOTERS.voters(), new Decided(A, 4, through)));
  }
}
