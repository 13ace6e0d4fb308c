package dev.synod.internal.digest;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BytecodeTest {
  private static final String SOURCE =
      """
      class Machine { java.util.List<Item> items; long apply() { return Rules.fee() + 5000000000L; } }
      class Rules { static int fee() { Runnable r = () -> {}; return Rates.RATE; } }
      class Rates { static int RATE = 11; }
      class Item { double weight = 22.5; }
      class Unrelated { int n = 33; }
      """;

  @TempDir Path directory;

  @Test
  void theHashCoversWhatAClassReachesAndNothingElse() throws Exception {
    long hash = hashOf(SOURCE);
    assertThat(hashOf(SOURCE.replace("33", "34"))).isEqualTo(hash);
    assertThat(hashOf(SOURCE.replace("11", "12"))).isNotEqualTo(hash);
    assertThat(hashOf(SOURCE.replace("22", "23"))).isNotEqualTo(hash);
  }

  private long hashOf(String source) throws IOException, ClassNotFoundException {
    Path release = Files.createTempDirectory(directory, "release");
    Path file = Files.writeString(release.resolve("Machine.java"), source);
    var compiler = ToolProvider.getSystemJavaCompiler();
    assertThat(
            compiler.run(
                null, null, null, "-proc:none", "-cp", release.toString(), file.toString()))
        .isZero();
    try (var loader = new URLClassLoader(new URL[] {release.toUri().toURL()})) {
      return Bytecode.of(loader.loadClass("Machine"));
    }
  }
}
