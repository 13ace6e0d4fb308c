package dev.synod.testkit;

import static dev.synod.testkit.Deployment.ALL;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.testkit.Till.Deposit;
import dev.synod.testkit.internal.runtime.Lane;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** New code takes effect at one slot, and never rewrites what was acknowledged. */
class UpgradeTest {
  private final Deployment story = Deployment.withBalanceOf100();
  private final List<Long> upgradedAfter = new ArrayList<>();

  @Test
  void newBehaviourUnderANewVersionTakesEffectAtOneSlot() {
    story.roll(Doubling::new, "c", "b");
    assertThat(story.deposit("c", 10)).isEqualTo(110);
    assertThat(story.group("c").version()).isEqualTo(1);

    story.roll(Doubling::new, "a");
    awaitVersion(2, ALL);
    assertThat(story.deposit("c", 10)).isEqualTo(1130);
    story.assertServe(1130, ALL);
    assertThat(upgradedAfter).containsExactly(110L, 110L, 110L);
    story.restart(ALL);
    story.assertServe(1130, ALL);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void newBehaviourForOldCommandsHaltsTheRolloutAtTheFirstNode(int version) {
    assertHaltsAtFirstNode(new AlwaysDoubling(version), "arrives at another state");
  }

  @Test
  void aNewFieldUnderANewVersionCountsOnceAllHaveIt() {
    story.roll(() -> new WithFee(2), "c");
    assertThat(story.await(story.ask("c", new Deposit(100, 7)))).isEqualTo(200);
    story.assertServe(200, ALL);

    story.roll(() -> new WithFee(2), "b", "a");
    awaitVersion(2, ALL);
    story.await(story.ask("c", new Deposit(100, 7)));
    story.assertServe(293, ALL);
  }

  @Test
  void aNewFieldWithoutANewVersionTakesItsNodeOut() {
    story.roll(() -> new WithFee(1), "c");
    story.await(story.ask("c", new Deposit(100, 7)));
    story.assertServe(200, ALL);

    story.await(story.ask("c", new Deposit(100, 7)));
    story.awaitProblem("its code is not theirs", "c");
    story.await("c is unready", () -> !story.status("c").ready());
    story.assertServe(300, "a", "b");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void aRenamedFieldOfACommandIsRefusedByAllAndCanBeRolledBack(int version) {
    story.deployAtOnce(() -> new Renaming("amount", version, false));
    story.awaitProblem("arrives at another state", ALL);
    assertThat(story.failureOf(story.ask("a", Deployment.PADDING)))
        .hasMessageContaining("arrives at another state");

    story.deployAtOnce(Till::new);
    story.assertServe(100, ALL);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void aRenamedFieldOfTheStateIsRefusedByAllAndCanBeRolledBack(int version) {
    story.fill("a");
    assertHaltsAtFirstNode(new Renaming("balance", version, false), "reads the snapshot");
    story.deployAtOnce(() -> new Renaming("balance", version, false));
    story.awaitProblem("reads the snapshot", ALL);
    story.run(ofSeconds(3));

    story.deployAtOnce(Till::new);
    story.assertServe(100, ALL);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void aRenamedClassHaltsTheRolloutAtTheFirstNode(int version) {
    assertHaltsAtFirstNode(new Renaming("Deposit", version, false), "cannot read a command");
  }

  @ParameterizedTest
  @ValueSource(strings = {"amount", "balance", "Deposit"})
  void aRenameThatStillReadsTheOldNameRollsOut(String name) {
    story.fill("a");
    story.deposit("a", 1);
    story.roll(() -> new Renaming(name, 2, true), "c", "b", "a");
    awaitVersion(2, ALL);
    story.deposit("a", 1);
    story.restart(ALL);
    story.assertServe(102, ALL);
  }

  @Test
  void aVersionWaitsForAVoterThatIsDown() {
    story.roll(Doubling::new, "a");
    story.crash("c");
    story.roll(Doubling::new, "b");
    story.assertServe(100, "a", "b");
    assertThat(story.group("a").version()).isEqualTo(1);

    story.roll(Doubling::new, "c");
    awaitVersion(2, ALL);
    story.assertServe(1100, ALL);
  }

  @Test
  void aVersionDoesNotWaitForAVoterThatNoLongerRunsTheMachine() {
    story.deployWithoutMachine("c");
    story.roll(Doubling::new, "a", "b");
    story.run(ofSeconds(55));
    awaitVersion(2, "a", "b");
    story.assertServe(1100, "a", "b");
  }

  @Test
  void aVersionCanBeRolledBackUntilItTakesEffect() {
    story.roll(Doubling::new, "c", "b");
    story.deposit("c", 1);
    story.fill("c");
    story.roll(Till::new, "b", "c");
    story.roll(Doubling::new, "a");
    story.assertServe(101, ALL);

    story.roll(Doubling::new, "b", "c");
    awaitVersion(2, ALL);
    story.deploy("c", new Till());
    story.assertNeverReady("c");
    story.awaitProblem("Deploy version 2 or later", "c");
    assertThat(story.deposit("c", 1)).isEqualTo(1103);
    story.roll(Doubling::new, "c");
    story.assertServe(1103, ALL);
  }

  @Test
  void anUpgradeThatThrowsLosesNothing() {
    story.roll(FailingUpgrade::new, "c", "b");
    story.deploy("a", new FailingUpgrade());
    story.awaitProblem("upgrade from version 1 threw", ALL);
    story.awaitReady(ALL);

    story.roll(Doubling::new, ALL);
    story.assertServe(1100, ALL);
  }

  /** A voter that crashed as a version took effect has yet to take the snapshot that follows. */
  @Test
  void noSnapshotIsTakenBeforeTheReplayHasBeenChecked() {
    story.roll(Doubling::new, "c", "b");
    story.run(ofSeconds(2));
    story.running("c").home.pause(Lane.MACHINES);
    story.roll(Doubling::new, "a");
    awaitVersion(2, "a", "b");
    story.run(ofSeconds(2));
    story.deploy("c", new AlwaysDoubling(2));
    story.assertNeverReady("c");

    story.withdrawalsOf("c").clear();
    story.roll(Doubling::new, "c");
    story.assertServe(1100, ALL);
    assertThat(story.withdrawalsOf("c")).noneMatch(reason -> reason.contains("state"));
  }

  private void assertHaltsAtFirstNode(Till release, String problem) {
    story.deploy("c", release);
    story.assertNeverReady("c");
    assertThat(story.status("c").problem().orElseThrow()).contains(problem);
    story.assertServe(100, "a", "b");

    story.roll(Till::new, "c");
    story.assertServe(100, ALL);
  }

  private void awaitVersion(int version, String... names) {
    for (String name : names) {
      story.await("version " + version, () -> story.group(name).version() == version);
    }
  }

  /** Version 2 brings a bonus of 1000, and counts each deposit twice. */
  private class Doubling extends Till {
    @Override
    public int version() {
      return 2;
    }

    @Override
    public Drawer upgrade(Drawer drawer, int from) {
      upgradedAfter.add(drawer.balance);
      drawer.balance += 1000L * from;
      return drawer;
    }

    @Override
    long worth(Deposit deposit, int version) {
      return version * deposit.amount();
    }
  }

  private final class FailingUpgrade extends Doubling {
    @Override
    public Drawer upgrade(Drawer drawer, int from) {
      drawer.balance = -1;
      throw new IllegalStateException("half way");
    }
  }

  private static class Versioned extends Till {
    private final int version;

    Versioned(int version) {
      this.version = version;
    }

    @Override
    public int version() {
      return version;
    }
  }

  private static final class AlwaysDoubling extends Versioned {
    AlwaysDoubling(int version) {
      super(version);
    }

    @Override
    long worth(Deposit deposit, int version) {
      return 2 * deposit.amount();
    }
  }

  private static final class WithFee extends Versioned {
    WithFee(int version) {
      super(version);
    }

    @Override
    long worth(Deposit deposit, int inForce) {
      return deposit.amount() - (inForce == version() ? deposit.fee() : 0);
    }

    @Override
    String write(Stored value) {
      return super.write(value) + (value instanceof Deposit deposit ? " fee=" + deposit.fee() : "");
    }

    @Override
    Stored read(String text) {
      return text.startsWith("Deposit")
          ? new Deposit(field(text, "amount"), field(text, "fee"))
          : super.read(text);
    }
  }

  private static final class Renaming extends Versioned {
    private final String oldName;
    private final boolean readsOldName;

    Renaming(String oldName, int version, boolean readsOldName) {
      super(version);
      this.oldName = oldName;
      this.readsOldName = readsOldName;
    }

    @Override
    String write(Stored value) {
      return super.write(value).replace(oldName, "renamed");
    }

    @Override
    Stored read(String text) {
      String known = readsOldName ? text : text.replace(oldName, "unknown");
      return super.read(known.replace("renamed", oldName));
    }
  }
}
