package dev.synod.app;

import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.app.demo.Demo;
import dev.synod.app.local.LocalCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DemoTest {
  @Test
  void threeJvmsAgreeAndRememberAfterEveryOneIsKilled(@TempDir Path home) {
    var timeline = new ArrayList<String>();
    try (var cluster = new LocalCluster(home, "a", "b", "c")) {
      new Demo(cluster, timeline::add).run();
    }

    assertThat(timeline).filteredOn(line -> line.contains("reads from its disk")).hasSize(3);
    assertThat(ProcessHandle.current().children()).isEmpty();
  }

  @ParameterizedTest(name = "kill -9: {0}")
  @ValueSource(booleans = {false, true})
  void noNodeOutlivesTheDemo(boolean forcibly, @TempDir Path scratch) throws IOException {
    Process demo = Cli.process(scratch, "demo").start();
    try {
      LocalCluster.await("three nodes", () -> demo.children().filter(DemoTest::isJvm).count() == 3);
      List<ProcessHandle> nodes = demo.children().toList();

      assertThat(forcibly ? demo.toHandle().destroyForcibly() : demo.toHandle().destroy()).isTrue();

      LocalCluster.await("the nodes to end", () -> nodes.stream().noneMatch(DemoTest::isJvm));
      demo.onExit().join();
      assertThat(scratch.toFile().list()).as("directories left").hasSize(forcibly ? 1 : 0);
    } finally {
      demo.destroyForcibly();
    }
  }

  /** A process that has ended has no command, even before anything has reaped it. */
  private static boolean isJvm(ProcessHandle process) {
    return process.info().command().filter(command -> command.endsWith("java")).isPresent();
  }
}
