package dev.synod.testkit;

import static dev.synod.testkit.Deployment.ALL;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.testkit.Till.Deposit;
import dev.synod.testkit.internal.runtime.Lane;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Replicas agree, or say that they do not. */
class DriftTest {
  private final Deployment story = Deployment.withBalanceOf100();

  @ParameterizedTest
  @ValueSource(strings = {"exception", "error", "miscount"})
  void theOddReplicaTakesTheOthersStateOnceAndThenStaysOut(String mishap) {
    Flaky flaky = deployFlaky("c");
    flaky.next = mishap;
    assertThat(story.deposit("a", 1)).isEqualTo(101);
    story.await("c is found out", () -> hasSaid("c", "It waits for the state of"));
    story.assertServe(101, ALL);

    flaky.next = mishap;
    story.deposit("a", 1);
    story.awaitProblem("once already", "c");
    story.await("c is unready", () -> !story.status("c").ready());
    story.assertNeverReady("c");
    assertThat(story.deposit("c", 1)).isEqualTo(103);
    assertThat(hasSaid("a", "It waits") || hasSaid("b", "It waits")).isFalse();

    story.await(story.repair("a"));
    story.assertServe(103, ALL);
  }

  @Test
  void theOddReplicaKeepsItsStateAsEvidence() {
    Flaky flaky = deployFlaky("c");
    flaky.next = "miscount";
    story.deposit("a", 1);
    story.assertServe(101, ALL);

    assertThat(story.running("c").home.actors()).anyMatch(path -> path.endsWith("/evidence"));
    assertThat(story.running("a").home.actors()).noneMatch(path -> path.endsWith("/evidence"));
    assertThat(evidenceAt("a")).isEmpty();
    assertThat(evidenceAt("c")).hasValue(1101L);
    story.restart("c");
    story.awaitReady("c");
    assertThat(evidenceAt("c")).hasValue(1101L);
    assertThat(story.failureOf(story.call("c", n -> n.evidence("other", Deployment.PATIENCE))))
        .hasMessageContaining("does not run it");
  }

  private Optional<Long> evidenceAt(String name) {
    return story
        .await(story.call(name, node -> node.evidence(Deployment.MACHINE, Deployment.PATIENCE)))
        .map(state -> ((Till.Drawer) state).balance);
  }

  @Test
  void aDifferenceIsFoundUnderConstantWrites() {
    deployFlaky("c").next = "miscount";
    for (int write = 0; write < 100 && !hasSaid("c", "differs from"); write++) {
      story.deposit("a", 1);
      story.run(ofMillis(95));
    }
    assertThat(hasSaid("c", "differs from")).isTrue();
  }

  @Test
  void withoutAMajorityTheMachineStopsUntilItIsRepaired() {
    Flaky flaky = deployFlaky("b");
    story.crash("c");
    flaky.next = "miscount";
    story.deposit("a", 1);
    story.awaitProblem("synod machines repair", "a", "b");

    assertThat(story.failureOf(story.ask("a", new Deposit(1))))
        .hasMessageContaining("no majority agrees");
    assertThat(story.failureOf(story.repair("z"))).hasMessageContaining("does not run it");
    story.await(story.repair("b"));
    story.assertServe(1101, "a", "b");
    story.restart("a", "b");
    story.start("c");
    story.assertServe(1101, ALL);
  }

  @Test
  void aRepairReachesAReplicaAfterItsSourceHasGone() {
    story.roll(Till.WithVouchers::new, "a", "b");
    story.await(story.ask("a", new Till.Voucher()));
    story.run(ofSeconds(2));
    story.running("c").home.pause(Lane.MACHINES);
    story.await(story.repair("b"));
    story.run(ofSeconds(2));
    story.crash("b");

    story.running("c").home.resumeAll();
    story.assertServe(100, "a", "c");
  }

  @Test
  void aVoterThatReturnsSettlesADispute() {
    Flaky flaky = deployFlaky("b");
    story.crash("c");
    flaky.next = "exception";
    story.deposit("a", 1);
    story.awaitProblem("no majority agrees", "a", "b");

    story.start("c");
    story.assertServe(101, ALL);
  }

  @Test
  void anIdleMachineWritesNothing() {
    story.restart("c");
    story.fill("a");
    story.run(ofSeconds(6));
    long decided = story.group("a").decided();

    story.run(ofSeconds(30));
    story.assertServe(100, ALL);
    assertThat(story.group("a").decided()).isEqualTo(decided);
  }

  private Flaky deployFlaky(String name) {
    var flaky = new Flaky();
    story.roll(() -> flaky, name);
    story.run(ofSeconds(2));
    return flaky;
  }

  private boolean hasSaid(String name, String text) {
    return story.withdrawalsOf(name).stream().anyMatch(reason -> reason.contains(text));
  }

  private static final class Flaky extends Till {
    String next = "";

    @Override
    long worth(Deposit deposit, int version) {
      String mishap = next;
      next = "";
      return switch (mishap) {
        case "exception" -> throw new IllegalStateException("only here");
        case "error" -> throw new OutOfMemoryError("only here");
        case "miscount" -> deposit.amount() + 1000;
        default -> deposit.amount();
      };
    }
  }
}
