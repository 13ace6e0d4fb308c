package dev.synod.app.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(90)
class JvmTest {
  @TempDir private Path home;

  /** Hosts the number that it is given. */
  public static void main(String[] args) throws IOException {
    TaskServer.serve(() -> Integer.parseInt(args[0]));
  }

  @Test
  void whatTheJvmItselfPrintsGoesToTheLogAndDisturbsNoResult() throws Exception {
    Jvm<Integer> jvm = start("41");
    try {
      JvmTask<Integer, Integer> collect =
          hosted -> {
            System.gc();
            return hosted + 1;
          };

      assertThat(jvm.submit(collect).get()).isEqualTo(42);
      assertThat(home.resolve("log")).content().contains("System.gc()");
    } finally {
      jvm.kill();
    }
    assertThatThrownBy(jvm.submit(hosted -> hosted)::get)
        .hasCauseInstanceOf(NodeGoneException.class);
  }

  @Test
  void aFailedStartFailsEachTaskWithItsCause() throws IOException {
    Jvm<Integer> jvm = start("no number");
    try {
      assertThatThrownBy(jvm.submit(hosted -> hosted)::get)
          .hasCauseInstanceOf(NumberFormatException.class)
          .hasMessageContaining("no number");
    } finally {
      jvm.kill();
    }
  }

  private Jvm<Integer> start(String number) throws IOException {
    String classPath = System.getProperty("java.class.path");
    return new Jvm<>(
        List.of("-Xmx32m", "-Xlog:gc", "-cp", classPath, JvmTest.class.getName(), number),
        home.resolve("log"));
  }
}
