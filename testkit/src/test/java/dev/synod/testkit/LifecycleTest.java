package dev.synod.testkit;

import static dev.synod.testkit.Story.GROUP;
import static dev.synod.testkit.Story.PATIENCE;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.synod.internal.node.Node;
import dev.synod.internal.node.RosterSpread;
import dev.synod.internal.protocol.Envelope;
import dev.synod.journal.internal.disk.Faults;
import dev.synod.machine.Applied;
import dev.synod.machine.MachineDeletedException;
import dev.synod.machine.MachineFamily;
import dev.synod.machine.MachineRef;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.OutcomeUnknownException;
import dev.synod.machine.StateMachine;
import dev.synod.paxos.Message;
import dev.synod.status.NodeStatus.Role;
import dev.synod.testkit.internal.checks.StoredIds;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Machines are created, listed and deleted. */
class LifecycleTest {
  private static final List<String> VOTERS = List.of("a", "b", "c");
  private static final String PREFIX = "tenant-";
  private static final String TENANT = "tenant-17";

  /** In its first generation. */
  private static final Traffic<Message> OF_TENANT =
      new Traffic<>(Message.class, packet -> packet.message().group().equals(TENANT));

  @Test
  void deletionFreesTheDiskTheActorsAndTheNameOnEveryNode() {
    Story story = withTenants();
    List<String> all = List.of("a", "b", "c", "client");
    all.forEach(name -> ask(story, name, "tenant-warm-up", "x"));
    delete(story, "client", "tenant-warm-up");
    story.run(ofSeconds(1));
    List<Integer> actorsBefore = all.stream().map(name -> actorsAt(story, name)).toList();
    all.forEach(name -> ask(story, name, TENANT, name));
    for (int note = 0; note < 150; note++) {
      ask(story, "a", TENANT, "%0400d".formatted(note));
    }
    assertThat(stored(story, "b", TENANT)).hasSize(4);
    List<MachineRef<Object, String>> old =
        all.stream().map(name -> tenants(story, name).init(TENANT)).toList();
    assertThat(machines(story, "client")).containsExactly(GROUP, TENANT);

    delete(story, "b", TENANT);

    old.forEach(LifecycleTest::assertDeleted);
    assertThat(machines(story, "client")).containsExactly(GROUP);
    story.run(ofSeconds(1));
    VOTERS.forEach(name -> assertThat(stored(story, name, PREFIX)).isEmpty());
    assertThat(all.stream().map(name -> actorsAt(story, name))).isEqualTo(actorsBefore);
    ask(story, "client", TENANT, "new");
    all.forEach(name -> assertThat(read(story, name, TENANT)).isEqualTo("new"));
    old.forEach(LifecycleTest::assertDeleted);
  }

  @Test
  void initRightAfterADeletionMakesANewMachineOnEveryNodeEvenOfAnotherClass() {
    Story story = withTenants();
    story.write("client", "old");
    delete(story, "a", GROUP);
    var refs =
        story.cluster.running().stream().map(at -> at.node.init(GROUP, new Length())).toList();
    refs.forEach(ref -> story.await(ref.ask("ab", PATIENCE).toCompletableFuture()));
    assertThat(story.await(refs.get(0).ask("", PATIENCE).toCompletableFuture())).isEqualTo(8);
  }

  @Test
  void theSnapshotOfALargeStateIsErasedWithAllItsParts() {
    Story story = Story.of(3);
    var refs =
        story.cluster.running().stream().map(at -> at.node.init(TENANT, new Ballast())).toList();
    for (int note = 0; note < 40; note++) {
      story.await(refs.get(0).ask("%0400d".formatted(note), PATIENCE).toCompletableFuture());
    }
    story.run(ofSeconds(2));
    assertThat(stored(story, "a", TENANT)).anyMatch(id -> id.contains("parts-"));
    long before = story.disk("a").bytesUsed();
    delete(story, "a", TENANT);
    story.run(ofSeconds(1));
    assertThat(stored(story, "a", TENANT)).isEmpty();
    assertThat(story.disk("a").bytesUsed()).isLessThan(before - Ballast.BYTES / 2);
  }

  @Test
  void aVoterThatWasDownErasesTheMachineAndItsInitDoesNotBringItBack() {
    Story story = Story.of(3);
    story.writeLong("a", "old", 40);
    story.crash("c");
    delete(story, "a", GROUP);
    story.start("c");
    story.awaitVoting("c");
    story.run(ofSeconds(5));
    assertThat(stored(story, "c", GROUP)).isEmpty();
    assertThat(machines(story, "c")).isEmpty();
    assertThat(story.status("c").ready()).isTrue();
    assertThat(story.read("c")).isEmpty();
  }

  @Test
  void aVoterThatMissedADeletionAndACreationJoinsTheNewMachine() {
    Story story = Story.of(3);
    story.writeLong("c", "old", 40);
    story.crash("c");
    delete(story, "a", GROUP);
    story.write("a", "new");
    story.start("c");
    story.write("c", "more");
    story.crash("a");
    assertThat(story.read("c")).isEqualTo("new more");
    story.run(ofSeconds(1));
    assertThat(stored(story, "c", GROUP)).isNotEmpty().allMatch(id -> id.contains(GROUP + "\t1"));
  }

  @Test
  void anErasureSurvivesAPowerCutAtEachOfItsWrites() {
    Story story = withTenants();
    boolean struck = true;
    int rounds = 0;
    while (struck) {
      for (int note = 0; note < 40; note++) {
        ask(story, "a", TENANT, "%0400d".formatted(note));
      }
      story.run(ofSeconds(1));
      var left = new AtomicInteger(++rounds);
      story
          .disk("c")
          .intercept(
              (operation, file) -> {
                if (operation.name().startsWith("SYNC") && left.decrementAndGet() == 0) {
                  story.crash("c");
                }
                return Faults.Outcome.SUCCEED;
              });
      delete(story, "a", TENANT);
      story.await(
          "c is down or done",
          () -> {
            story.run(Duration.ofMillis(100));
            return left.get() <= 0 || stored(story, "c", PREFIX).isEmpty();
          });
      struck = left.get() <= 0;
      story.disk("c").intercept(Faults.NONE);
      story.start("c");
      story.run(ofSeconds(2));
      assertThat(stored(story, "c", PREFIX)).as("after a cut at sync " + rounds).isEmpty();
    }
    assertThat(rounds).isGreaterThan(4);
  }

  @Test
  void noMessageOfADeletedMachineTouchesItsSuccessor() {
    Story story = withTenants();
    story.forgetSent();
    VOTERS.forEach(name -> ask(story, name, TENANT, "old"));
    ask(story, "client", TENANT, "old");
    List<Envelope> late = story.envelopes(OF_TENANT);
    delete(story, "a", TENANT);
    assertThat(read(story, "a", TENANT)).isEmpty();
    assertThat(late).isNotEmpty();
    late.forEach(envelope -> VOTERS.forEach(name -> story.deliver(name, envelope)));
    story.run(ofSeconds(2));
    VOTERS.forEach(name -> assertThat(read(story, name, TENANT)).isEmpty());
  }

  @Test
  void aDeletionIsNotCompleteWhileAMajorityCouldStillServeTheMachine() {
    Story story = withTenants();
    ask(story, "a", TENANT, "old");
    story.drop(Traffic.any(RosterSpread.HasRoster.class).from("b"));
    story.drop(Traffic.any(RosterSpread.HasRoster.class).from("c"));
    assertThatThrownBy(
            () -> story.await(story.call("a", node -> node.delete(TENANT, ofSeconds(5)))))
        .hasCauseInstanceOf(OutcomeUnknownException.class);
    story.heal();
    delete(story, "a", TENANT);
  }

  @Test
  void aMachineIsDeletedAndAnotherCreatedWhileTheVotersChange() {
    Story story = withTenants();
    ask(story, "a", TENANT, "old");
    story.cluster.addNode("d").start();
    // The newcomer cannot catch up with this machine, so the change waits for it.
    story.drop(OF_TENANT.to("d"));
    var added = story.call("a", node -> node.addVoter("d", "d", PATIENCE));
    story.await("d is joining", () -> story.cluster.node("d").has(Role.JOINING));
    story.run(ofSeconds(3));
    assertThat(added).isNotDone();
    delete(story, "b", TENANT);
    ask(story, "client", TENANT, "new");
    story.await(added);
    story.crash("a");
    assertThat(read(story, "d", TENANT)).isEqualTo("new");
    assertThat(stored(story, "d", TENANT)).isNotEmpty().allMatch(id -> id.contains("\t1"));
  }

  @Test
  void findAndNamesCreateNothingAndADeletionFollowsAnEarlierInit() {
    Story story = withTenants();
    MachineFamily<Object, String> tenants = tenants(story, "client");
    assertThat(story.await(tenants.find(TENANT, PATIENCE).toCompletableFuture())).isEmpty();
    ask(story, "b", TENANT, "there");
    var found = story.await(tenants.find(TENANT, PATIENCE).toCompletableFuture()).orElseThrow();
    assertThat(story.await(found.query("", PATIENCE).toCompletableFuture())).isEqualTo("there");
    MachineRef<Object, String> brief = tenants.init("tenant-brief");
    delete(story, "client", "tenant-brief");
    assertDeleted(brief);
    story.run(ofSeconds(2));
    assertThat(story.await(tenants.names(PATIENCE).toCompletableFuture())).containsExactly(TENANT);
  }

  @Test
  void aFactoryThatFailsIsTheProblemOfThatMachineAlone() {
    Story story = Story.of(3);
    VOTERS.forEach(story.cluster::expectFailuresAt);
    var family =
        VOTERS.stream()
            .map(
                name ->
                    story
                        .running(name)
                        .node
                        .register(
                            PREFIX,
                            tenant -> {
                              if (tenant.equals(TENANT)) {
                                throw new IllegalStateException("no such customer");
                              }
                              return new Notes();
                            }))
            .toList()
            .get(0);
    assertThatThrownBy(
            () -> story.await(family.init(TENANT).ask("x", ofSeconds(3)).toCompletableFuture()))
        .hasMessageContaining("no such customer");
    story.await(family.init("tenant-18").ask("x", PATIENCE).toCompletableFuture());
    story.await("a is ready", () -> story.status("a").ready());
    delete(story, "a", TENANT);
    assertThat(story.status("a").groups()).allMatch(group -> group.problem().isEmpty());
  }

  @Test
  void whatCannotWorkIsRefusedWithItsReason() {
    Story story = withTenants();
    Node node = story.running("a").node;
    for (String prefix : List.of("", "syn", "synod.x", "tenant", "tenant-1", "a\tb")) {
      assertThatThrownBy(() -> node.register(prefix, name -> new Notes()))
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContaining("prefix");
    }
    assertThatThrownBy(() -> tenants(story, "a").init("17")).hasMessageContaining("whole name");
    for (String name : List.of("synod.leases", "", GROUP + "\t1")) {
      assertThatThrownBy(() -> delete(story, "a", name))
          .hasCauseInstanceOf(NotAppliedException.class);
    }
    story.crash("b", "c");
    assertThatThrownBy(() -> delete(story, "a", GROUP))
        .hasCauseInstanceOf(NotAppliedException.class)
        .hasMessageContaining("no majority");
    assertThatThrownBy(() -> machines(story, "client"))
        .hasCauseInstanceOf(NotAppliedException.class);
    story.start("b");
    assertThat(machines(story, "a")).containsExactly(GROUP);
  }

  private static final class Length implements StateMachine<Integer, String, Integer> {
    @Override
    public Integer emptyState() {
      return 0;
    }

    @Override
    public Applied<Integer, Integer> apply(Integer sum, String text) {
      return Applied.of(sum + text.length(), sum + text.length());
    }
  }

  private static final class Ballast implements StateMachine<byte[], String, String> {
    static final int BYTES = 3 << 20;

    @Override
    public byte[] emptyState() {
      return new byte[0];
    }

    @Override
    public Applied<byte[], String> apply(byte[] state, String command) {
      return Applied.of(state.length == 0 ? new byte[BYTES] : state, "");
    }
  }

  private static Story withTenants() {
    Story story = Story.of(3);
    story.cluster.running().forEach(at -> tenants(story, at.name()));
    story.cluster.onStart(at -> at.run(() -> at.node.register(PREFIX, name -> new Notes())));
    story.cluster.addClient("client").start();
    story.await("the client is ready", () -> story.status("client").ready());
    return story;
  }

  private static MachineFamily<Object, String> tenants(Story story, String at) {
    return story.running(at).node.register(PREFIX, name -> new Notes());
  }

  private static void ask(Story story, String at, String tenant, String note) {
    story.await(story.call(at, node -> tenants(story, at).init(tenant).ask(note, PATIENCE)));
  }

  private static String read(Story story, String at, String tenant) {
    return story.await(story.call(at, node -> tenants(story, at).init(tenant).query("", PATIENCE)));
  }

  private static void delete(Story story, String at, String machine) {
    story.await(story.call(at, node -> node.delete(machine, PATIENCE)));
  }

  private static List<String> machines(Story story, String at) {
    return story.await(story.call(at, node -> node.machines(PATIENCE)));
  }

  private static List<String> stored(Story story, String at, String text) {
    return StoredIds.containing(text, story.disk(at));
  }

  private static int actorsAt(Story story, String name) {
    return story.running(name).home.actors().size();
  }

  private static void assertDeleted(MachineRef<Object, String> ref) {
    assertThatThrownBy(() -> ref.ask("late", PATIENCE).toCompletableFuture().getNow(""))
        .hasCauseInstanceOf(MachineDeletedException.class)
        .hasMessageContaining("has been deleted");
  }
}
