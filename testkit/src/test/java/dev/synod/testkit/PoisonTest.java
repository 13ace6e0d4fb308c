package dev.synod.testkit;

import static dev.synod.testkit.Deployment.ALL;
import static dev.synod.testkit.Deployment.PATIENCE;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.internal.audit.AuditRecord;
import dev.synod.internal.log.Forward;
import dev.synod.internal.protocol.Envelope;
import dev.synod.machine.MachineException;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.OutcomeUnknownException;
import dev.synod.machine.RequestId;
import dev.synod.testkit.Till.Deposit;
import dev.synod.testkit.Till.Voucher;
import dev.synod.testkit.internal.runtime.Lane;
import dev.synod.testkit.internal.runtime.SimulatedNetwork.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One command harms only its own call, and none that was answered is ever skipped. */
class PoisonTest {
  private final Deployment story = Deployment.withBalanceOf100();

  @Test
  void aCommandThatNoReplicaCanReadFailsAloneAndFreesItsId() {
    story.addClient("client", new Till.WithVouchers());
    var id = RequestId.of("once");
    Function<Object, CompletableFuture<Long>> ask =
        command -> story.call("client", n -> story.till("client", n).ask(id, command, PATIENCE));

    assertThat(story.failureOf(ask.apply(new Voucher())))
        .isInstanceOf(NotAppliedException.class)
        .hasMessageContainingAll("No replica can read the command", "no class Voucher");
    assertThat(story.await(ask.apply(new Deposit(1)))).isEqualTo(101);
    story.restart(ALL);
    story.assertServe(101, ALL);
  }

  @Test
  void aQueryThatTheReplicaCannotReadIsNotApplied() {
    story.addClient("client", new Till.WithVouchers());
    var query = story.call("client", n -> story.till("client", n).query(new Voucher(), PATIENCE));

    assertThat(story.failureOf(query))
        .isInstanceOf(NotAppliedException.class)
        .hasMessageContainingAll("cannot read the query", "no class Voucher");
  }

  @Test
  void aDecidedValueThatANodeCannotReadFailsWithTheDecisionsName() {
    story.addClient("client", new Till.WithVouchers());
    story.await(story.call("client", n -> n.decide(Object.class, "gift", new Voucher(), PATIENCE)));

    assertThat(story.failureOf(story.call("a", n -> n.decide(Object.class, "gift", "", PATIENCE))))
        .isInstanceOf(OutcomeUnknownException.class)
        .hasMessageContainingAll("\"gift\" is decided", "no class Voucher");
    assertThat(story.failureOf(story.call("a", n -> n.decision(Object.class, "gift"))))
        .isInstanceOf(NotAppliedException.class)
        .hasMessageContaining("\"gift\" is decided");
  }

  @ParameterizedTest
  @ValueSource(strings = {"a", "client"})
  void aSecondInitWithAnotherClassIsRefused(String name) {
    story.addClient("client", new Till());
    var call =
        story.call(
            name,
            node -> {
              node.init("other", new Till());
              return node.init("other", new Superstitious()).query("balance", PATIENCE);
            });

    assertThat(story.failureOf(call)).hasMessageContaining("already initialised");
  }

  @ParameterizedTest
  @ValueSource(strings = {"a", "client"})
  void aCallThatTimedOutAtAMachineThatHangsEverywhereStopsAddingToTheLog(String caller) {
    story.addClient("client", new Till());
    story.deposit(caller, 0);
    Stream.of(ALL).forEach(name -> story.running(name).home.pause(Lane.MACHINES));
    var call = story.call(caller, n -> story.till(caller, n).ask(new Deposit(1), ofSeconds(1)));
    assertThat(story.failureOf(call)).isInstanceOf(OutcomeUnknownException.class);
    story.run(ofSeconds(5));
    long decided = story.group("a").decided();

    story.run(ofSeconds(20));
    assertThat(story.group("a").decided()).isEqualTo(decided);
    Stream.of(ALL).forEach(name -> story.running(name).home.resumeAll());
    assertThat(story.deposit(caller, 1)).isEqualTo(102);
  }

  @Test
  void aHundredUnreadableCommandsAmongGoodOnesTakeOneRound() {
    story.addClient("client", new Till.WithVouchers());
    story.deposit("client", 0);
    long before = story.group("a").decided();
    var bad = new ArrayList<CompletableFuture<Long>>();
    var good = new ArrayList<CompletableFuture<Long>>();
    story.await(
        story.call(
            "client",
            node -> {
              var till = story.till("client", node);
              for (int pair = 0; pair < 100; pair++) {
                bad.add(till.ask(new Voucher(), PATIENCE).toCompletableFuture());
                good.add(till.ask(new Deposit(1), PATIENCE).toCompletableFuture());
              }
              return good.get(99);
            }));

    assertThat(good.stream().map(story::await))
        .containsExactlyElementsOf(
            IntStream.rangeClosed(101, 200).mapToObj(n -> (long) n).toList());
    assertThat(bad.stream().map(story::failureOf)).hasOnlyElementsOfType(NotAppliedException.class);
    assertThat(story.group("a").decided() - before).isLessThan(20);
    story.assertServe(200, ALL);
  }

  @ParameterizedTest
  @ValueSource(strings = {Till.OVERFLOW, Till.HOARD})
  void anErrorOnAllReplicasFailsOneCallAndLeavesNoTraceInTheState(String poison) {
    var calls =
        Stream.of(new Deposit(1), poison, new Deposit(2), poison, new Deposit(4))
            .map(command -> story.ask("b", command))
            .toList();

    assertThat(Stream.of(0, 2, 4).map(calls::get).map(story::await))
        .containsExactly(101L, 103L, 107L);
    for (int failed : List.of(1, 3)) {
      assertThat(story.failureOf(calls.get(failed)))
          .isInstanceOf(MachineException.class)
          .hasMessageContaining(poison.equals(Till.HOARD) ? "OutOfMemory" : "StackOverflow");
    }
    story.restart(ALL);
    story.assertServe(107, ALL);
  }

  @Test
  void aVoterThatWasDownCompletesTheSkipWhenItReturns() {
    story.crash("c");
    var call = story.ask("a", Till.OVERFLOW);
    story.run(ofSeconds(3));
    story.awaitProblem("StackOverflowError", "a", "b");
    assertThat(story.problem("a")).contains("It waits for [c]: start");
    assertThat(call).isNotDone();

    story.start("c");
    assertThat(story.failureOf(call)).isInstanceOf(MachineException.class);
    story.assertServe(100, ALL);
  }

  @Test
  void whereAVoterCannotSaySoAllStayReadyAndWaitForAnOperator() {
    story.running("c").home.pause(Lane.MACHINES);
    var call = story.ask("a", Till.OVERFLOW);
    story.run(ofSeconds(2));
    story.restart("c");
    story.awaitProblem("synod machines skip", ALL);
    story.awaitReady(ALL);
    assertThat(story.failureOf(call)).hasMessageContaining("synod machines skip");
    assertThat(Stream.of(ALL).map(story::status)).allMatch(status -> status.ready());

    assertThat(story.failureOf(story.skip(stuckSlot("a") - 1))).hasMessageContaining("got past");
    assertThat(story.failureOf(story.skip(stuckSlot("a") + 1))).hasMessageContaining("no replica");
    story.await(story.skip(stuckSlot("a")));
    assertThat(story.deposit("c", 1)).isEqualTo(101);
    story.restart(ALL);
    story.assertServe(101, ALL);
  }

  @Test
  void aLateOrderDoesNotSkipTheNextStuckCommandOfItsSlot() {
    story.crash("c");
    story.deposit("a", 0);
    var calls =
        story.await(
            story.call(
                "a",
                node ->
                    CompletableFuture.completedFuture(
                        Stream.of(Till.OVERFLOW, new Deposit(1), Till.HOARD)
                            .map(command -> story.till("a", node).ask(command, ofSeconds(60)))
                            .toList())));
    story.awaitProblem("--command 0", "a", "b");
    long slot = stuckSlot("a");
    story.await(story.skip(slot, 0));
    story.awaitProblem("--slot " + slot + " --command 2", "a", "b");
    story.run(ofSeconds(1));
    assertThat(story.failureOf(story.skip(slot, 0))).hasMessageContaining("stuck at command 2");
    story.await(story.skip(slot, 2));
    assertThat(story.await(calls.get(1).toCompletableFuture())).isEqualTo(101);
  }

  @Test
  void aCommandThatOneReplicaHasAppliedIsNotSkippedEvenByAnOperator() {
    story.roll(Till.WithVouchers::new, "a");
    story.await(story.ask("a", new Voucher()));
    story.awaitProblem("cannot be skipped", "b", "c");

    assertThat(story.failureOf(story.skip(stuckSlot("b"))))
        .isInstanceOf(NotAppliedException.class)
        .hasMessageContaining("a replica has applied that command");
    assertThat(story.deposit("b", 1)).isEqualTo(101);
    story.roll(Till.WithVouchers::new, "b", "c");
    story.assertServe(101, ALL);
  }

  @Test
  void anErrorOnReplayAtAllReplicasSkipsNothing() {
    story.deposit("a", 13);
    story.deployAtOnce(Superstitious::new);
    story.awaitProblem("StackOverflowError", ALL);
    story.run(ofSeconds(5));

    story.deployAtOnce(Till::new);
    story.assertServe(113, ALL);
  }

  /** No snapshot cuts the log meanwhile, so it must not grow with time. */
  @Test
  void replicasThatWaitForEachOthersStateWriteNextToNothing() {
    story.deposit("a", 13);
    story.run(ofSeconds(2));
    story.deployAtOnce(Superstitious::new);
    story.awaitProblem("It waits for the state of", ALL);
    assertThat(story.problem("a")).contains("Start any of them that is down");
    assertThat(story.failureOf(story.skip(stuckSlot("a")))).hasMessageContaining("got past");
    story.run(ofSeconds(5));
    long decided = story.group("a").decided();

    story.run(ofSeconds(30));
    assertThat(story.group("a").decided()).isEqualTo(decided);
    story.deploy("b", new Till());
    story.assertServe(113, ALL);
  }

  @Test
  void aReportFromBeforeARestartDoesNotHelpToSkipWhatTheVoterHasAnsweredSince() {
    story.roll(Superstitious::new, ALL);
    story.deposit("c", 0);
    String leader = story.group("a").leader().orElseThrow();
    List<String> others = Stream.of(ALL).filter(name -> !name.equals(leader)).toList();
    String restarted = others.get(0);
    List<String> slow = List.of(leader, others.get(1));
    slow.forEach(name -> story.running(name).home.pause(Lane.MACHINES));
    var unused = story.ask(restarted, new Deposit(13));
    story.run(ofSeconds(1));
    story.awaitProblem("StackOverflowError", restarted);

    story.cluster.network.intercept(p -> showsProgress(p.message()) ? Verdict.DROP : Verdict.PASS);
    story.deploy(restarted, new Till());
    var read = story.call(restarted, n -> story.till(restarted, n).query("balance", PATIENCE));
    assertThat(story.await(read)).isEqualTo(113);
    slow.forEach(name -> story.running(name).home.resume(Lane.MACHINES));
    story.run(ofSeconds(1));
    story.cluster.network.intercept(packet -> Verdict.PASS);

    story.assertServe(113, ALL);
  }

  @Test
  void aReplicaThatJoinsLaterAndCanTakeASkippedCommandLeavesItOut() {
    story.deployWithoutMachine("c");
    story.roll(Superstitious::new, "a", "b");
    story.run(ofSeconds(65));
    // So that c gets the command itself, and no snapshot in its place.
    Stream.of("a", "b").forEach(name -> story.running(name).home.pause(Lane.SNAPSHOTS));
    assertThat(story.failureOf(story.ask("a", new Deposit(13))))
        .isInstanceOf(MachineException.class);

    story.run(ofSeconds(2));
    Stream.of("a", "b").forEach(name -> story.running(name).home.resumeAll());
    story.roll(Till::new, "c");
    story.assertServe(100, ALL);
  }

  @Test
  void replicasThatWaitForAStateTakeItFromOneThatJoinsLater() {
    story.deployWithoutMachine("c");
    story.run(ofSeconds(65));
    story.deposit("a", 13);
    story.run(ofSeconds(2));
    story.deploy("a", new Superstitious());
    story.deploy("b", new Superstitious());
    story.awaitProblem("It waits for the state of", "a", "b");

    story.deploy("c", new Till());
    story.assertServe(113, ALL);
  }

  private boolean showsProgress(Envelope envelope) {
    if (envelope.message() instanceof Forward forward && forward.batch().isControl()) {
      Object record = story.cluster.codec.decode(forward.batch().controlRecord());
      return record instanceof AuditRecord.Passed || record instanceof AuditRecord.Report;
    }
    return false;
  }

  private long stuckSlot(String name) {
    return Long.parseLong(story.problem(name).replaceAll("(?s).*? in slot (\\d+).*", "$1"));
  }

  private static final class Superstitious extends Till {
    @Override
    long worth(Deposit deposit, int version) {
      if (deposit.amount() == 13) {
        throw new StackOverflowError();
      }
      return deposit.amount();
    }
  }
}
