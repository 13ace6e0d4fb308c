package dev.synod;

import static dev.synod.fixture.Cast.A;
import static dev.synod.fixture.Cast.B;
import static dev.synod.fixture.Cast.TUNING;
import static dev.synod.fixture.Cast.VOTERS;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import dev.synod.fixture.LayerTest;
import dev.synod.fixture.Product;
import dev.synod.fixture.Samples;
import dev.synod.fixture.TestDisk;
import dev.synod.internal.membership.discovery.MembershipInput;
import dev.synod.internal.membership.discovery.VoterMembership;
import dev.synod.internal.replication.CatchUp;
import dev.synod.internal.replication.Replicator;
import dev.synod.internal.snapshot.SnapshotTransfer;
import dev.synod.paxos.Epoch;
import dev.synod.paxos.EpochMessage;
import dev.synod.paxos.EventualLeaderDetector;
import dev.synod.paxos.Indication;
import dev.synod.paxos.LoggedEpochChange;
import dev.synod.paxos.LoggedEpochConsensus;
import dev.synod.paxos.LoggedLeaderDrivenConsensus;
import dev.synod.paxos.Notice;
import dev.synod.paxos.StubbornBroadcast;
import dev.synod.paxos.StubbornLinks;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.junit.jupiter.api.Test;

/**
 * Java 17 does not check a dispatch table for missing cases. These tests send each case of a sealed
 * input, and {@link LayerTest} fails them on any that is unhandled.
 */
class EveryInputTest extends LayerTest<Object> {
  @Test
  void theLinks() {
    sendEach(
        StubbornLinks.Input.class,
        () -> StubbornLinks.create(TUNING.retransmitAfter(), TUNING.progressInterval(), link()));
    sendEach(StubbornBroadcast.Input.class, () -> StubbornBroadcast.create(neighbour()));
  }

  @Test
  void theDetector() {
    var host =
        new EventualLeaderDetector.Host(
            A, 1, TUNING.heartbeatInterval(), TUNING.suspectAfter(), () -> 0, () -> true);
    sendEach(
        EventualLeaderDetector.Input.class,
        () -> EventualLeaderDetector.create(host, VOTERS, (to, beat) -> {}, neighbour()));
  }

  @Test
  void epochChange() {
    sendEach(
        LoggedEpochChange.Input.class,
        () -> LoggedEpochChange.create(A, disk.store(), links(), neighbour()));
  }

  @Test
  void epochConsensus() {
    var settings = new LoggedEpochConsensus.Settings(A, VOTERS, Duration.ZERO, 1000);
    // Outside their epoch, one clause takes all messages.
    var init =
        new LoggedEpochConsensus.Init(new Epoch(Samples.of(EpochMessage.Read.class).ets(), B));
    sendEach(
        LoggedEpochConsensus.Input.class,
        () ->
            LoggedEpochConsensus.create(
                settings, new TestDisk().store(), links(), neighbour(), notice -> {}),
        init);
  }

  @Test
  void leaderDrivenConsensus() {
    sendEach(
        LoggedLeaderDrivenConsensus.Input.class,
        () ->
            LoggedLeaderDrivenConsensus.create(
                A, new TestDisk().store(), Duration.ZERO, neighbour(), indication -> {}));
  }

  @Test
  void snapshotTransfer() {
    sendEach(
        SnapshotTransfer.Input.class,
        () ->
            SnapshotTransfer.create(
                A, TUNING, VOTERS::voters, (to, message) -> {}, neighbour(), news -> {}));
  }

  @Test
  void theReplicator() {
    Supplier<Behavior<Replicator.Input>> replicator =
        () -> Replicator.create(A, TUNING, link(), neighbour());
    sendEach(Replicator.Input.class, replicator);
    sendEach(
        Replicator.Input.class,
        replicator,
        new Replicator.Noticed(new Notice.Leading(1, VOTERS, 0, List.of())));
  }

  @Test
  void catchUp() {
    var neighbours =
        new CatchUp.Neighbours(
            link(),
            neighbour(),
            (peer, after) -> {},
            progress -> {},
            level -> {},
            new AtomicLong(),
            (peer, slot) -> {});
    // Until it has recovered, one clause takes all messages.
    sendEach(
        CatchUp.Input.class,
        () -> CatchUp.create(A, TUNING, () -> 0, neighbours),
        new CatchUp.Indicated(new Indication.Recovered(0)));
  }

  /** These need a whole node, or their inputs hold actors, so their tables are read instead. */
  @Test
  void theActorsOfTheLogTheMembershipAndTheNode() {
    List<JavaClass> inputs =
        Product.CLASSES.stream()
            .filter(
                type ->
                    type.getName().matches(".*\\.internal\\.(log|membership|node)\\..*\\$Input"))
            .filter(JavaClass::isInterface)
            .toList();
    assertThat(inputs).isNotEmpty();
    inputs.forEach(
        input -> assertNamesEach(input.reflect(), input.getEnclosingClass().orElseThrow()));
    assertNamesEach(MembershipInput.class, Product.CLASSES.get(VoterMembership.class));
  }

  private static void assertNamesEach(Class<?> input, JavaClass actor) {
    Set<Class<?>> named =
        actor.getReferencedClassObjects().stream()
            .<Class<?>>map(literal -> literal.getValue().reflect())
            .filter(type -> !type.isAssignableFrom(input))
            .collect(Collectors.toSet());
    assertThat(Product.subtypesOf(input))
        .isNotEmpty()
        .allMatch(
            type -> named.stream().anyMatch(clause -> clause.isAssignableFrom(type)),
            "has a clause in " + actor.getSimpleName());
  }

  private <T> void sendEach(Class<T> input, Supplier<Behavior<T>> layer, Object... before) {
    assertThat(Product.subtypesOf(input)).isNotEmpty();
    for (Class<?> type : Product.subtypesOf(input)) {
      ActorRef<Object> actor = spawn(layer.get()).unsafeUpcast();
      Stream.of(before).forEach(actor::tell);
      actor.tell(Samples.of(type));
      then().as(type.getName()).noneMatch(Stopped.class::isInstance);
      stop(actor);
    }
  }
}
