package dev.synod.internal.replica;

import static dev.synod.fixture.Cast.A;
import static dev.synod.fixture.Cast.VOTERS;
import static dev.synod.fixture.Cast.text;
import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.ConfigFactory;
import dev.synod.fixture.LayerTest;
import dev.synod.internal.Tuning;
import dev.synod.internal.client.CallContext;
import dev.synod.internal.events.EventBuffer;
import dev.synod.internal.events.EventMemory;
import dev.synod.internal.log.Delivery;
import dev.synod.internal.log.Delivery.Deliver;
import dev.synod.internal.log.Delivery.Replayed;
import dev.synod.internal.log.Delivery.Restore;
import dev.synod.internal.log.Delivery.TakeSnapshot;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Command;
import dev.synod.internal.protocol.Payload;
import dev.synod.internal.snapshot.Snapshot;
import dev.synod.internal.snapshot.SnapshotKeeper.Read;
import dev.synod.internal.timers.Alarm;
import dev.synod.machine.Applied;
import dev.synod.machine.StateMachine;
import dev.synod.paxos.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.util.ByteString;
import org.junit.jupiter.api.Test;

/** Several replicas on one node, which has a megabyte for calls. */
class ReplicaMemoryTest extends LayerTest<Delivery> {
  private static final Codec CODEC = new Codec(KIT.system());
  private static final int LARGE = 300_000;

  private final CallContext calls =
      new CallContext(
          Tuning.from(
              ConfigFactory.parseString("synod.call-memory = 1MiB")
                  .withFallback(ConfigFactory.defaultReference())),
          CODEC,
          LayerTest::now,
          () -> 1,
          Runnable::run,
          () -> {},
          "",
          this::spawn);

  @Test
  void largeCopiesTakeTurnsWhileTheirMachinesGoOnAndSmallOnesNeverWait() {
    Hosted large = withState(LARGE);
    Hosted small = withState(10);
    Snapshot stored = snapshotsAfter(large, new TakeSnapshot()).get(0);
    Read firstPart = beginRestore(new Hosted(), stored);

    assertThat(snapshotsAfter(large, new TakeSnapshot())).isEmpty();
    assertThat(snapshotsAfter(small, new TakeSnapshot())).hasSize(1);
    large.deliver(Batch.of(7, 1, 2, 0, List.of(new Command(text("1"), null))));
    assertThat(large.length).isEqualTo(LARGE + 1);
    Hosted waiting = new Hosted();
    waiting.ref.tell(new Restore(stored));
    assertThat(heard()).isEmpty();
    assertThat(waiting.length).isZero();

    firstPart.found().accept(stored.image().bytes());
    assertThat(heard(Snapshot.class)).extracting(Snapshot::slot).containsExactly(3L);
    assertThat(waiting.length).isEqualTo(LARGE);
  }

  @Test
  void aReplicaThatStopsGivesUpItsTurn() {
    Hosted large = withState(LARGE);
    Hosted restoring = new Hosted();
    beginRestore(restoring, snapshotsAfter(large, new TakeSnapshot()).get(0));
    assertThat(snapshotsAfter(large, new TakeSnapshot())).isEmpty();
    stop(restoring.ref);
    assertThat(heard(Snapshot.class)).hasSize(1);
  }

  @Test
  void theSessionsOfAllMachinesFitTheirShareAndTheLatestStay() {
    List<Hosted> machines = Stream.generate(Hosted::new).limit(4).toList();
    for (int caller = 1; caller < 1000; caller++) {
      for (Hosted machine : machines) {
        machine.open(caller);
      }
    }
    List<List<Long>> kept = machines.stream().map(this::callersOf).toList();
    assertThat(kept.stream().mapToInt(List::size).sum()).isBetween(300, (1 << 20) / 4 / 320);
    assertThat(kept).allMatch(callers -> callers.contains(999L) && !callers.contains(1L));
  }

  private List<Long> callersOf(Hosted machine) {
    var payloads = new ArrayList<Payload>();
    new Frames(payloads::add)
        .add(snapshotsAfter(machine, new TakeSnapshot()).get(0).image().bytes());
    return ((MachineImage) CODEC.decode(payloads.get(0)))
        .sessions().stream().map(MachineImage.SessionImage::caller).toList();
  }

  private Hosted withState(int length) {
    var machine = new Hosted();
    machine.open(7);
    machine.deliver(Batch.of(7, 1, 1, 0, List.of(new Command(text("" + length), null))));
    return machine;
  }

  /** It holds its room until it is given the bytes. */
  private Read beginRestore(Hosted machine, Snapshot whole) {
    Snapshot bare = whole.withBytes(ByteString.emptyByteString());
    var parts = new Snapshot.Parts(1, (int) whole.size(), whole.size());
    machine.ref.tell(
        new Restore(
            new Snapshot(
                bare.slot(),
                VOTERS,
                bare.image(),
                bare.summary(),
                Optional.of(parts),
                bare.history())));
    return heard(Read.class).get(0);
  }

  private List<Snapshot> snapshotsAfter(Hosted machine, Delivery delivery) {
    machine.ref.tell(delivery);
    return heard(Snapshot.class);
  }

  /** A command says by how many letters the state grows. */
  private static final class Growing implements StateMachine<String, String, String> {
    @Override
    public String emptyState() {
      return "";
    }

    @Override
    public Applied<String, String> apply(String state, String command) {
      return Applied.of(state + "-".repeat(Integer.parseInt(command)), "");
    }
  }

  private final class Hosted implements ReplicaHost.Gauges {
    final ActorRef<Delivery> ref;
    int length;

    private final List<Batch> offered = new ArrayList<>();
    private long slot;

    Hosted() {
      var host =
          new ReplicaHost(
              "group",
              A,
              calls,
              (to, answer) -> {},
              offered::add,
              this,
              new EventBuffer(new EventMemory(1 << 20), 1 << 20, () -> {}),
              new Alarm.Host(() -> 1, () -> true));
      var machine = new HostedMachine<>(new Growing(), state -> length = state.length());
      ref = spawn(Replica.create(machine, host, Optional.empty(), neighbour(), neighbour()));
      ref.tell(new Restore(Snapshot.initial(VOTERS)));
      ref.tell(new Replayed());
    }

    void open(long caller) {
      deliver(Batch.opening(caller, new Batch.Limits(4096, 4096)));
      while (!offered.isEmpty()) {
        deliver(offered.remove(0));
      }
    }

    void deliver(Batch batch) {
      ref.tell(new Deliver(++slot, Value.of(batch.bytes())));
      heard();
    }

    @Override
    public void applied(long upTo) {}

    @Override
    public void problem(Optional<String> problem) {}
  }
}
