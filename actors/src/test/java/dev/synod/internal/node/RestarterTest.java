package dev.synod.internal.node;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.pekko.PekkoException;
import org.junit.jupiter.api.Test;

class RestarterTest {
  @Test
  void aFailureIsDescribedWithEachCauseOnce() {
    Throwable failure = new UncheckedIOException("Cannot write: full", new IOException("full"));
    for (int layer = 0; layer < 3; layer++) {
      failure = new PekkoException("Exception during recovery: " + failure.getMessage(), failure);
    }
    assertThat(Restarter.describe(new IllegalStateException("No snapshot", failure)))
        .isEqualTo("No snapshot: Cannot write: full");
    assertThat(Restarter.describe(new PekkoException("Timed out"))).isEqualTo("Timed out");
  }
}
