package dev.synod.testkit.internal.runtime;

import static dev.synod.testkit.internal.runtime.Fixtures.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class DeterminismTest {
  /** Enough incarnations for each runtime to replace its actor system on the way. */
  private static final int SEEDS = 30;

  @Test
  void aSeedRepeatsOnAnyThreadWhateverRanBeforeAndWhetherOrNotItIsTraced() throws Exception {
    var backwards =
        new FutureTask<>(
            () -> {
              Map<Integer, Long> digests = new TreeMap<>();
              for (int seed = SEEDS - 1; seed >= 0; seed--) {
                digests.put(seed, Gossip.run(seed, true, SECOND).trace().digest());
              }
              return digests;
            });
    new Thread(backwards).start();

    Map<Integer, Long> forwards = new TreeMap<>();
    var counters = new Counters();
    for (int seed = 0; seed < SEEDS; seed++) {
      Simulation run = Gossip.run(seed, false, SECOND);
      forwards.put(seed, run.trace().digest());
      counters.addAll(run.counters());
    }

    assertThat(forwards).isEqualTo(backwards.get());
    assertThat(forwards.values()).doesNotHaveDuplicates();
    assertThat(counters.byName())
        .containsKeys("actor failed", "crash during a disk operation", "disk error", "power cut");
  }
}
