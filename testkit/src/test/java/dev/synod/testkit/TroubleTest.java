package dev.synod.testkit;

import static dev.synod.testkit.Deployment.ALL;
import static dev.synod.testkit.Deployment.PATIENCE;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.internal.membership.Roster;
import dev.synod.machine.Applied;
import dev.synod.machine.StateMachine;
import dev.synod.testkit.Till.Deposit;
import dev.synod.testkit.internal.runtime.Lane;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Ready means ready, and errors and status name the real cause. */
class TroubleTest {
  @ParameterizedTest
  @ValueSource(strings = {"MACHINES", "SNAPSHOTS", "PROTOCOL"})
  void aVoterIsUnreadyWhileAnyPartOfItRecovers(String lane) {
    var story = Deployment.withBalanceOf100();
    story.fill("a");
    story.restart("c");
    story.running("c").home.pause(Lane.valueOf(lane));
    story.assertNeverReady("c");

    story.running("c").home.resumeAll();
    story.awaitReady("c");
    assertThat(story.group("c").applied()).isGreaterThanOrEqualTo(15);
    story.crash("b");
    assertThat(story.deposit("c", 1)).isEqualTo(101);
  }

  @Test
  void aVoterWhoseReplicaFallsFarBehindIsUnready() {
    var story = Deployment.withBalanceOf100();
    story.running("c").home.pause(Lane.MACHINES);
    story.deposit("a", 1);
    story.await("c is unready", () -> !story.status("c").ready());
    assertThat(story.status("c").problem().orElseThrow()).contains("far behind");

    story.running("c").home.resumeAll();
    story.assertServe(101, ALL);
  }

  @Test
  void aCallToAMachineThatNoVoterRunsSaysSo() {
    var story = new Deployment();
    story.addClient("client", new Till());
    assertThat(story.failureOf(story.ask("client", new Deposit(1))))
        .hasMessageContaining("no voter has initialised the machine");
  }

  @Test
  void aCallThatFullDisksHoldUpSaysSo() {
    var story = Deployment.withBalanceOf100();
    story.addClient("client", new Till());
    Stream.of(ALL).forEach(name -> story.cluster.node(name).process.disk().setFull(true));
    // The journal has some space in hand.
    for (int write = 0; write < 1000 && story.status("a").storageError().isEmpty(); write++) {
      var unused = story.ask("a", Deployment.PADDING);
      story.run(ofMillis(10));
    }
    var calls = Stream.of("a", "client").map(at -> story.ask(at, new Deposit(1))).toList();

    assertThat(calls.stream().map(story::failureOf))
        .allSatisfy(failure -> assertThat(failure).hasMessageContaining("No space left"));
    assertThat(Stream.of(ALL).map(story::status)).anyMatch(status -> !status.ready());
  }

  /** The simulation goes on from inside the call that hangs. */
  @Test
  void anApplyThatHangsIsNamedToCallersAndInTheStatus() {
    var story = new Deployment("a");
    var seen = new ArrayList<String>();
    Till hanging =
        new Till() {
          @Override
          long worth(Deposit deposit, int version) {
            story.running("a").home.pause(Lane.MACHINES);
            seen.add(story.failureOf(story.ask("client", Deployment.PADDING)).toString());
            seen.add(story.problem("a"));
            seen.add(story.status("a").problem().orElse("ready"));
            story.running("a").home.resume(Lane.MACHINES);
            return deposit.amount();
          }
        };
    story.addClient("client", new Till());
    story.roll(() -> hanging, "a");
    var unused = story.ask("a", new Deposit(1));
    story.run(ofSeconds(30));

    assertThat(seen).hasSize(3);
    assertThat(seen.subList(0, 2)).allMatch(text -> text.contains("has not returned"));
    assertThat(seen.get(2)).as("the only replica's node").isEqualTo("ready");
    story.assertServe(1, "a");
  }

  @Test
  void aCallToAMachinePastTheLimitSaysSo() {
    var story = new Story(1);
    story.start("a");
    story.awaitVoting("a");
    var voter = story.running("a");
    for (int number = 0; number < Roster.MAX_GROUPS; number++) {
      String name = "notes-" + number;
      voter.run(() -> voter.node.init(name, new Notes()));
    }
    story.run(ofSeconds(3));
    var call = story.call("a", node -> node.init("one more", new Notes()).ask("", PATIENCE));

    String refusal = story.await(call.handle((reply, failure) -> String.valueOf(failure)));
    assertThat(refusal).contains("NotAppliedException", "at its limit of " + Roster.MAX_GROUPS);

    // Tenants that were refused neither pile up nor take the place that is freed for another.
    var tenants =
        story.await(
            story.call(
                "a",
                node ->
                    CompletableFuture.completedFuture(node.register("t-", name -> new Notes()))));
    IntStream.range(0, 2 * Roster.MAX_GROUPS).forEach(n -> voter.run(() -> tenants.init("t-" + n)));
    story.run(ofSeconds(1));
    assertThat(tenants.init("t-late")).isNotSameAs(tenants.init("t-late"));
    int waiting = story.status("a").groups().size() - Roster.MAX_GROUPS;
    assertThat(waiting).as("those given to init, which wait for room").isLessThan(10);
    for (int number = 0; number <= waiting; number++) {
      String name = "notes-" + number;
      story.await(story.call("a", node -> node.delete(name, PATIENCE)));
    }
    story.await(story.call("a", node -> tenants.init("t-7").ask("", PATIENCE)));
    List<String> created = story.await(story.call("a", node -> tenants.names(PATIENCE)));
    assertThat(created).containsExactly("t-7");
  }

  @Test
  void aRefusedInitLeavesNothing() {
    var story = new Deployment();
    StateMachine<Object, Object, Object> withoutSerializer = Object::new;
    var refused =
        story.call("a", node -> node.init("refused", withoutSerializer).ask("", PATIENCE));

    assertThat(story.failureOf(refused)).isInstanceOf(IllegalArgumentException.class);
    story.run(ofSeconds(3));
    assertThat(Stream.of(ALL).flatMap(name -> story.groups(name, "refused"))).isEmpty();
  }

  @Test
  void aStateThatLosesDataIsReportedWithinSecondsAndAFixedClassRecoversAll() {
    var story = new Deployment(ALL);
    story.roll(Forgetful::new, ALL);
    story.deposit("a", 100);
    story.run(ofSeconds(3));
    assertThat(Stream.of(ALL).map(story::problem)).allMatch(p -> p.contains("Cannot read back"));
    assertThat(Stream.of(ALL).map(story::status)).allMatch(status -> status.ready());

    story.fill("a");
    story.restart(ALL);
    story.deposit("a", 1);
    story.roll(Till::new, ALL);
    story.fill("a");
    story.restart(ALL);
    story.assertServe(101, ALL);
  }

  @Test
  void machinesThatCannotSnapshotShareOneBudgetWhileAHealthyOneGoesOn() {
    var story = Deployment.withBalanceOf100();
    List<String> books = IntStream.range(0, 8).mapToObj(number -> "book-" + number).toList();
    books.forEach(book -> init(story, book, new Bookkeeper()));
    story.run(ofSeconds(2));
    long taken = 0;
    var open = new ArrayList<>(books);
    for (int round = 0; round < 50 && !open.isEmpty(); round++) {
      for (String book : List.copyOf(open)) {
        var call =
            story.call(
                "a", n -> n.init(book, new Bookkeeper()).ask(Deployment.PADDING, ofMillis(500)));
        if (story.await(call.handle((reply, failure) -> failure == null))) {
          taken += Deployment.PADDING.length();
        } else {
          assertThat(story.failureOf(call)).hasMessageContaining("cannot take a snapshot");
          open.remove(book);
        }
      }
    }

    // Each alone could hold four times snapshot-after. Together they get six, and their shares.
    assertThat(open).isEmpty();
    assertThat(taken).isBetween(4L * Deployment.SNAPSHOT_AFTER, 8L * Deployment.SNAPSHOT_AFTER);
    story.fill("a");
    story.fill("b");
    story.assertServe(100, ALL);
  }

  private static void init(Deployment story, String name, StateMachine<?, ?, ?> machine) {
    story.cluster.running().forEach(at -> at.run(() -> at.node.init(name, machine)));
  }

  private static final class Forgetful extends Till {
    @Override
    String write(Stored value) {
      return value instanceof Drawer ? "Drawer" : super.write(value);
    }
  }

  /** Its first command leads to a state that has no serializer. */
  private static final class Bookkeeper implements StateMachine<Object, Object, Long> {
    private record Book() {}

    @Override
    public Object emptyState() {
      return "";
    }

    @Override
    public Applied<Object, Long> apply(Object book, Object command) {
      return Applied.of(new Book(), 1L);
    }
  }
}
