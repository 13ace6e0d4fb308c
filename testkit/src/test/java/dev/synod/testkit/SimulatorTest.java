package dev.synod.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.synod.machine.Applied;
import dev.synod.machine.StateMachine;
import dev.synod.testkit.Simulator.Report;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SimulatorTest {
  private static final int SEEDS = 600;
  private static final int REPEATED_SEEDS = 4;

  @Test
  void theFirstSeedsPass() {
    assertThat(Simulator.builtIn().check(30).counts()).containsKey("slot decided");
  }

  @Test
  @Tag("long")
  void theSeedsMeetTheMainFaultsAndRarePaths() {
    assertThat(Simulator.builtIn().check(SEEDS).counts())
        .containsKeys(
            "kill",
            "power cut",
            "crash during a disk operation",
            "pause",
            "actor failed",
            "false suspicion",
            "full partition",
            "partial partition",
            "one-way partition",
            "message lost",
            "message duplicated",
            "message reordered",
            "reply from an older epoch",
            "message from a dead incarnation",
            "disk error",
            "disk full",
            "disk wiped",
            "slot written in a second epoch",
            "catch-up from the tail",
            "catch-up below a compacted log",
            "replica began from a snapshot",
            "state streamed",
            "stop marker passed",
            "request id repeated",
            "unreadable command",
            "Error from apply",
            "command skipped by the log",
            "command skipped by an operator",
            "replica stuck at an applied command",
            "odd replica found",
            "node rolled back",
            "version took effect",
            "ask succeeded",
            "query succeeded",
            "decide succeeded",
            "lease granted",
            "damaged files set aside",
            "last frame: flipped bit",
            "old copy restored",
            "volume rolled back",
            "clone of the whole cluster",
            "all voters moved",
            "voters repaired",
            "second operator",
            "slow link",
            "event read at a client",
            "timer fired",
            "name used again",
            "store: change watched",
            "singleton started");
  }

  @Test
  void theDigestIsTheSameInASecondJvmAndForAnyNumberOfThreads(@TempDir Path directory)
      throws Exception {
    Path output = directory.resolve("digest");
    Process second =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                SimulatorTest.class.getName())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    try {
      Report alone = run(1);
      assertThat(run(3)).isEqualTo(alone);
      assertThat(second.waitFor(3, TimeUnit.MINUTES)).isTrue();
      assertThat(Files.readAllLines(output)).endsWith(Long.toString(alone.digest()));
    } finally {
      second.destroyForcibly();
    }
  }

  /** The second JVM. */
  public static void main(String[] arguments) {
    System.out.println(run(1).digest());
  }

  private static Report run(int threads) {
    return Simulator.builtIn().run(1, REPEATED_SEEDS, threads, done -> {});
  }

  @Test
  void aUsersMachinePasses() {
    Report report =
        Simulator.of(() -> new Sum(amount -> amount), random -> random.nextLong(100))
            .withQueries(random -> 0L)
            .check(3);

    assertThat(report.counts()).containsKeys("ask succeeded", "query succeeded");
  }

  @Test
  void aMachineThatIsNotDeterministicIsCaught() {
    var clock = new AtomicInteger();
    var simulator =
        Simulator.of(() -> new Sum(amount -> amount + clock.incrementAndGet()), random -> 1L);

    assertThatThrownBy(() -> simulator.check(3))
        .isInstanceOf(AssertionError.class)
        .hasMessageContainingAll("is not deterministic", "replay(");
  }

  private record Sum(Function<Long, Long> price) implements StateMachine<Long, Long, Long> {
    @Override
    public Long emptyState() {
      return 0L;
    }

    @Override
    public Applied<Long, Long> apply(Long total, Long amount) {
      return Applied.of(total + price.apply(amount), total);
    }

    @Override
    public Long query(Long total, Long query) {
      return total;
    }
  }
}
