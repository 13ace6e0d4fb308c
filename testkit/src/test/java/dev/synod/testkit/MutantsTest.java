package dev.synod.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class MutantsTest {
  private static final Path ROOT = Path.of("..");

  @Test
  void everyPatchStillApplies() throws IOException {
    assertThat(Mutant.all(ROOT)).isNotEmpty().allSatisfy(m -> assertThat(m.apply()).isNotEmpty());
  }

  @Test
  void aPatchWhoseTextIsGoneIsRefused() {
    var stale = new Mutant(ROOT, "stale", "\n--- a/pom.xml\n+++ b/pom.xml\n@@ -1 +1 @@\n-gone\n");
    assertThatIllegalStateException()
        .isThrownBy(stale::apply)
        .withMessageContaining("stale no longer applies");
  }
}
