package dev.synod.testkit;

import static dev.synod.testkit.Deployment.ALL;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.internal.node.Node;
import dev.synod.machine.NotAppliedException;
import dev.synod.testkit.Till.Deposit;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** All voters are killed right after a write, and return with other code of the same version. */
class ChangedCodeTest {
  private static final String IN_DOUBT = "classes have changed and its version has not";

  private final Deployment story = Deployment.withBalanceOf100();

  @ParameterizedTest
  @ValueSource(ints = {0, 100, 250, 500, 505, 510, 520, 750, 1000, 1500})
  void noMomentOfTheKillLetsThemRewriteAnAnswer(int millis) {
    assertThat(story.deposit("a", 7)).isEqualTo(107);
    story.run(ofMillis(millis));
    for (int start = 0; start < 2; start++) {
      story.deployAtOnce(Unlucky::new);
      story.awaitProblem("has stopped", ALL);
      story.failureOf(story.ask("a", new Deposit(0)));
    }
    story.deployAtOnce(Till::new);
    story.assertServe(107, ALL);
  }

  @Test
  void oneVoterWithTheOldCodeVouchesForAHarmlessChange() {
    killAfterAWrite(new Tidied());
    story.deploy("b", new Till());
    story.assertServe(107, ALL);
  }

  @Test
  void oneVoterWithTheOldCodeDoesNotVouchForAHarmfulOne() {
    killAfterAWrite(new Unlucky());
    story.deploy("b", new Till());
    story.assertServe(107, "b");
    story.awaitProblem("has stopped", "a", "c");
  }

  @Test
  void anOperatorVouchesOnceAndForAll() {
    killAfterAWrite(new Tidied());
    story.await(story.repair("c"));
    story.assertServe(107, ALL);
    story.restart(ALL);
    story.assertServe(107, ALL);
  }

  @Test
  void theSameCodeAndARollingChangeNeedNobody() {
    story.deposit("a", 7);
    story.restart(ALL);
    story.assertServe(107, ALL);
    for (String name : ALL) {
      story.deposit(name, 1);
      story.roll(Tidied::new, name);
    }
    story.deposit("a", 1);
    story.restart(ALL);
    story.assertServe(111, ALL);
  }

  @Test
  void aRepairFromAVoterThatIsDownIsRefusedAndStopsNobody() {
    story.crash("c");
    story.run(ofSeconds(5));
    assertThat(story.failureOf(story.repair("c")))
        .isInstanceOf(NotAppliedException.class)
        .hasMessageContaining("that voter does not answer");
    story.assertServe(100, "a", "b");
  }

  @Test
  void aVoterWhoseInitWasRefusedIsNotReady() {
    story.deployWithoutMachine("c");
    story.failureOf(story.call("c", node -> init(node, new Unversioned())));
    story.assertNeverReady("c");
    story.awaitProblem("init threw. The version of", "c");
    story.roll(Till::new, "c");
    story.awaitReady("c");
  }

  private static CompletableFuture<Object> init(Node node, Till release) {
    return CompletableFuture.completedFuture(node.init(Deployment.MACHINE, release));
  }

  private static final class Unversioned extends Till {
    @Override
    public int version() {
      return 0;
    }
  }

  private void killAfterAWrite(Till release) {
    story.deposit("a", 7);
    story.deployAtOnce(() -> release);
    story.awaitProblem(IN_DOUBT, ALL);
  }

  private static final class Tidied extends Till {}

  private static final class Unlucky extends Till {
    @Override
    long worth(Deposit deposit, int version) {
      return deposit.amount() == 7 ? 0 : deposit.amount();
    }
  }
}
