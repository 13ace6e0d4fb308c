package dev.synod.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.synod.machine.Applied;
import dev.synod.machine.MachineContext;
import dev.synod.machine.StateMachine;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** What the simulator tells a user about a machine, and about an upgrade of it. */
class UsersMachineTest {
  private static final int SEEDS = 3;
  private static final long NEW_COMMAND = 1000;

  @Test
  void anUpgradeThatKeepsTheOldBehaviourPassesAndGetsTheNewCommands() {
    var versionsOfNewCommands = new ArrayList<Integer>();
    Simulator.Report report =
        upgradeTo(
                () ->
                    new Version2() {
                      @Override
                      long price(long amount, int version) {
                        if (amount == NEW_COMMAND) {
                          versionsOfNewCommands.add(version);
                        }
                        return version * amount;
                      }
                    })
            .check(SEEDS);

    assertThat(report.counts()).containsEntry("version took effect", (long) SEEDS);
    assertThat(versionsOfNewCommands).contains(2);
  }

  @Test
  void aNewClassThatDoesTheSameNeedsNoNewVersion() {
    assertThat(upgradeTo(() -> new Sum() {}).check(1).counts())
        .containsKey("ask succeeded")
        .doesNotContainKey("version took effect");
  }

  @Test
  void newBehaviourUnderTheOldVersionIsNamed() {
    assertFails(
        upgradeTo(
            () ->
                new Version2() {
                  @Override
                  long price(long amount, int version) {
                    return 2 * amount;
                  }
                }),
        "The new class changes what version 1 does",
        "context.version()");
  }

  @Test
  void newBehaviourWithoutANewVersionIsNamed() {
    assertFails(
        upgradeTo(
            () ->
                new Sum() {
                  @Override
                  public Long query(Long total, Long query) {
                    return -total - 1;
                  }
                }),
        "The new class changes what version 1 does",
        "Raise version()");
  }

  @Test
  void aNewClassThatCannotTakeOldCommandsIsNamed() {
    assertFails(
        upgradeTo(
            () ->
                new Version2() {
                  @Override
                  long price(long amount, int version) {
                    throw new ClassCastException("not a new command");
                  }
                }),
        "cannot take the old version's data",
        "not a new command");
  }

  @Test
  void anUpgradeThatThrowsIsNamed() {
    assertFails(
        upgradeTo(
            () ->
                new Version2() {
                  @Override
                  public Long upgrade(Long total, int from) {
                    throw new IllegalStateException("unfinished");
                  }
                }),
        "upgrade from version 1 threw",
        "unfinished");
  }

  @Test
  void aCommandThatDoesNotReadBackIsNamedAsUnreadable() {
    StateMachine<Long, String, Long> machine = () -> 0L;
    assertFails(
        Simulator.of(() -> machine, random -> "half a pair: " + (char) 0xD800), "is unreadable");
  }

  @Test
  void anErrorForSomeCommandsFailsOnlyThoseCalls() {
    var errors = new AtomicInteger();
    StateMachine<byte[], Long, Long> inPlace =
        new StateMachine<>() {
          @Override
          public byte[] emptyState() {
            return new byte[Long.BYTES];
          }

          @Override
          public Applied<byte[], Long> apply(byte[] state, Long amount) {
            long total = ByteBuffer.wrap(state).getLong() + amount;
            ByteBuffer.wrap(state).putLong(total);
            if (amount % 8 == 0) {
              errors.incrementAndGet();
              throw new StackOverflowError();
            }
            return Applied.of(state, total);
          }
        };

    Simulator.of(() -> inPlace, random -> random.nextLong(100)).check(2 * SEEDS);
    assertThat(errors).hasPositiveValue();
  }

  @Test
  void replicasMayDifferInWhatComparableLeavesOut() {
    var clock = new AtomicInteger();
    StateMachine<String, Long, Long> stamping =
        new StateMachine<>() {
          @Override
          public String emptyState() {
            return "0 at 0";
          }

          @Override
          public Applied<String, Long> apply(String state, Long amount) {
            long total = comparable(state) + amount;
            return Applied.of(total + " at " + clock.incrementAndGet(), total);
          }

          @Override
          public Long comparable(String state) {
            return Long.valueOf(state.substring(0, state.indexOf(' ')));
          }
        };

    assertThat(Simulator.of(() -> stamping, random -> 1L).check(SEEDS).counts())
        .containsKey("ask succeeded");
  }

  private static Simulator<Long> upgradeTo(Supplier<StateMachine<Long, Long, Long>> next) {
    return Simulator.of(Sum::new, random -> random.nextLong(1, 100))
        .withQueries(random -> 0L)
        .upgradingTo(next, random -> NEW_COMMAND);
  }

  private static void assertFails(Simulator<?> simulator, String... message) {
    assertThatThrownBy(() -> simulator.check(SEEDS))
        .isInstanceOf(AssertionError.class)
        .hasMessageContainingAll(message);
  }

  static class Sum implements StateMachine<Long, Long, Long> {
    @Override
    public Long emptyState() {
      return 0L;
    }

    @Override
    public Applied<Long, Long> apply(Long total, Long amount, MachineContext<Long> context) {
      return Applied.of(total + price(amount, context.version()), total);
    }

    @Override
    public Long query(Long total, Long query) {
      return total;
    }

    long price(long amount, int version) {
      return amount;
    }
  }

  private static class Version2 extends Sum {
    @Override
    public int version() {
      return 2;
    }

    @Override
    public Long upgrade(Long total, int from) {
      return total + 1;
    }
  }
}
