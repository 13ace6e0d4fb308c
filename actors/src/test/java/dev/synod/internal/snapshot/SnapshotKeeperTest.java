package dev.synod.internal.snapshot;

import static dev.synod.fixture.Cast.VOTERS;
import static dev.synod.fixture.Cast.text;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.fixture.LayerTest;
import dev.synod.fixture.TestDisk.Fate;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.assertj.core.api.ListAssert;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SnapshotKeeperTest extends LayerTest<Snapshot> {
  private record Stored(Snapshot snapshot) {}

  @BeforeEach
  void startWithTheEmptyState() {
    restart().containsExactly(new Stored(Snapshot.initial(VOTERS)));
  }

  @Test
  void aSnapshotIsDurableBeforeVisibleAndOnlyTheNewestWaits() {
    disk.snapshotsAre(Fate.HELD);
    upon(snapshot(1), snapshot(3), snapshot(2)).isEmpty();
    onceStored().containsExactly(new Stored(snapshot(1)), new Stored(snapshot(3)));
  }

  @Test
  void recoversTheNewestAndDeletesTheRest() {
    upon(snapshot(1));
    upon(snapshot(2));
    upon(snapshot(1)).containsExactly(new Stored(snapshot(2)));
    assertThat(disk.eventsKept()).isZero();
    assertThat(disk.snapshotsKept()).isOne();
    restart().containsExactly(new Stored(snapshot(2)));
  }

  @Test
  void aFailedSnapshotIsReportedAndTheOldOneStands() {
    upon(snapshot(1));
    disk.snapshotsAre(Fate.FAILED);
    upon(snapshot(2)).singleElement().isInstanceOf(Throwable.class);
    restart().containsExactly(new Stored(snapshot(1)));
  }

  private ListAssert<Object> restart() {
    var props =
        SnapshotKeeper.props(
            disk.store(),
            VOTERS,
            new SnapshotKeeper.Listener(
                stored -> neighbour().tell(new Stored(stored)), neighbour()::tell));
    return start(
        Behaviors.setup(
            context -> {
              ActorRef<Snapshot> keeper = Adapter.toTyped(Adapter.actorOf(context, props));
              return Behaviors.monitor(Snapshot.class, keeper, Behaviors.ignore());
            }));
  }

  private static Snapshot snapshot(long slot) {
    return new Snapshot(slot, VOTERS, text("state " + slot));
  }
}
