package dev.synod.app;

import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.app.local.LocalCluster;
import dev.synod.app.local.LocalNode;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("long")
class FormatOneStoreTest {
  @Test
  void aClusterOlderThanTheStoreServesOneAndKeepsItThroughAKill(@TempDir Path home)
      throws IOException {
    try (var cluster = new LocalCluster(home, "a")) {
      LocalNode voter = cluster.node("a");
      Directories.copy(FormatOneFixture.ONE_VOTER, voter.dataDir());
      cluster.start(voter);
      assertThat(Cli.run("keys", "put", "--config", voter.configFile(), "flags", "k", "v").err())
          .isEmpty();

      voter.kill();
      cluster.start(voter);

      assertThat(
              Cli.run("keys", "watch", "--config", voter.configFile(), "--count", 1, "flags")
                  .out()
                  .lines())
          .containsExactly("1 k = v");
      assertThat(FormatOneFixture.decide(voter, "home-region", "too late")).isEqualTo("eu-west");
    }
  }
}
