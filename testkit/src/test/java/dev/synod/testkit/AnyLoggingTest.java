package dev.synod.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.machine.Applied;
import dev.synod.machine.StateMachine;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AnyLoggingTest {
  @Test
  void theTestkitWorksWithNeitherLogbackNorJunit(@TempDir Path directory) throws Exception {
    List<String> all = List.of(System.getProperty("java.class.path").split(File.pathSeparator));
    List<String> kept =
        all.stream().filter(entry -> !entry.matches(".*(logback|junit)-[^/]*\\.jar")).toList();
    assertThat(kept).hasSizeLessThan(all.size());

    Path output = directory.resolve("output");
    Process user =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                String.join(File.pathSeparator, kept),
                User.class.getName())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    try {
      assertThat(user.waitFor(3, TimeUnit.MINUTES)).isTrue();
    } finally {
      user.destroyForcibly();
    }
    assertThat(output)
        .content()
        .contains("No SLF4J providers", "leader a", "passed 1", "is not deterministic");
  }

  static final class User {
    private record Sum(LongSupplier extra) implements StateMachine<Long, Long, Long> {
      @Override
      public Long emptyState() {
        return 0L;
      }

      @Override
      public Applied<Long, Long> apply(Long total, Long amount) {
        return Applied.of(total + amount + extra.getAsLong(), total);
      }
    }

    public static void main(String[] arguments) {
      try (var cluster = TestCluster.oneVoter()) {
        System.out.println("leader " + cluster.leader());
      }
      var sound = Simulator.of(() -> new Sum(() -> 0), random -> 1L);
      System.out.println("passed " + sound.check(1).runs());
      var clock = new AtomicLong();
      Simulator.of(() -> new Sum(clock::incrementAndGet), random -> 1L).check(3);
    }

    private User() {}
  }
}
