package dev.synod.internal.digest;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Digests are stored, so a change that fails these tests must raise {@link Digest#METHOD}. */
class DigestMethodTest {
  @Test
  void theDigestsAreThoseOfItsMethod() throws IOException {
    assertThat(Specimens.digests()).isEqualTo(pinned());
  }

  @Test
  void otherJvmsAgreeThoughTheyIterateInOtherOrders() throws Exception {
    Set<String> habits = new HashSet<>();
    for (String skipped : List.of("1", "50", "999")) {
      Process jvm =
          new ProcessBuilder(
                  Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                  "-XX:TieredStopAtLevel=1",
                  "-XX:+UseSerialGC",
                  // What is open to reflection must make no difference either.
                  "--add-opens=java.base/java."
                      + (skipped.equals("1") ? "util" : "lang")
                      + "=ALL-UNNAMED",
                  "-cp",
                  System.getProperty("java.class.path"),
                  Specimens.class.getName(),
                  skipped)
              .redirectError(ProcessBuilder.Redirect.INHERIT)
              .start();
      String[] output =
          new String(jvm.getInputStream().readAllBytes(), StandardCharsets.UTF_8).split("\\R", 2);
      assertThat(jvm.waitFor()).isZero();
      habits.add(output[0].split(" ", 2)[0]);
      assertThat(output[1]).isEqualTo(pinned());
    }
    assertThat(habits).as("the hash code of one enum constant").hasSizeGreaterThan(1);
  }

  private static String pinned() throws IOException {
    try (var file = Digest.class.getResourceAsStream("/digest-" + Digest.METHOD + ".txt")) {
      return new String(file.readAllBytes(), StandardCharsets.UTF_8);
    }
  }
}
