package dev.synod.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class MarathonTest {
  @Test
  void everyLayerTakesASnapshotOnTheDefaultLimits() {
    var seen = new TreeSet<String>();
    var wanted =
        Stream.of("epoch-change", "epoch-consensus", "consensus", "machine", "membership")
            .map(layer -> "default limits: snapshot of " + layer)
            .toList();
    // A seed with few voters, or many outages, has too few epochs.
    for (long seed = 300; seed <= 2400 && !seen.containsAll(wanted); seed += 300) {
      Simulator.Report report = Simulator.builtIn().run(seed, 1, 1, done -> {});
      assertThat(report.failures()).isEmpty();
      seen.addAll(report.counts().keySet());
    }

    assertThat(seen).containsAll(wanted);
  }
}
