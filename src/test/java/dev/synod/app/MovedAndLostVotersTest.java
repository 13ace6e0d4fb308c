package dev.synod.app;

import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.app.local.LocalCluster;
import dev.synod.app.local.LocalNode;
import dev.synod.cluster.DecisionKey;
import dev.synod.cluster.Synod;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two real voters, whose directories are copied and lost. */
@Tag("long")
class MovedAndLostVotersTest {
  @TempDir private Path home;

  @Test
  void bothAreMovedAndThenOneRepairsTheCluster() {
    try (var cluster = new LocalCluster(home, "a", "b")) {
      LocalNode a = cluster.node("a");
      LocalNode b = cluster.node("b");
      cluster.start(cluster.nodes());
      cluster.awaitReady();
      decide(a, "before", "v1");

      for (LocalNode node : cluster.nodes()) {
        node.kill();
        Path copy = Directories.copy(node.dataDir(), home.resolve("copy-of-" + node.id()));
        Directories.delete(node.dataDir());
        Directories.copy(copy, node.dataDir());
      }
      cluster.start(cluster.nodes());
      cluster.awaitReady();
      assertThat(a.logFile()).content().contains("go on together");
      decide(b, "moved", "v2");

      b.kill();
      Directories.delete(b.dataDir());
      Cli repair = Cli.run("voters", "repair", "--lost", "b", "--config", a.configFile());

      assertThat(repair.out()).as("%s", repair).contains("The voters are a.");
      assertThat(decide(a, "before", "late")).isEqualTo("v1");
      assertThat(decide(a, "moved", "late")).isEqualTo("v2");
      Cli status = Cli.run("status", "--config", a.configFile(), "--timeout", "3");
      assertThat(status.exit()).as("%s", status).isZero();
      assertThat(status.out()).contains("synod.voters lists [a, b], but the voters are [a]");
    }
  }

  private static String decide(LocalNode node, String name, String value) {
    return node.call(
            system ->
                Synod.get(system)
                    .decide(DecisionKey.create(String.class, name), value, Duration.ofSeconds(30)))
        .join();
  }
}
