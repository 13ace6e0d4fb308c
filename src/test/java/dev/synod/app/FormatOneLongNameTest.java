package dev.synod.app;

import static dev.synod.app.FormatOneFixture.decide;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.app.local.LocalNode;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FormatOneLongNameTest {
  @Test
  void aSnapshotThatItsOwnVersionCouldNotReadOpens(@TempDir Path home) {
    try (var cluster = FormatOneFixture.cluster(home, List.of(), "a")) {
      LocalNode node = cluster.node("a");
      Directories.copy(FormatOneFixture.LONG_NAME, node.dataDir());
      cluster.start(node);

      assertThat(decide(node, "before", "too late")).isEqualTo("first");
      assertThat(decide(node, "n".repeat(50_001), "too late")).isEqualTo("long");
      assertThat(decide(node, "after", "too late")).isEqualTo("last");
      assertThat(decide(node, "key-40", "too late")).isEqualTo("value-40");
      assertThat(decide(node, "key-41", "new")).isEqualTo("new");
    }
  }
}
