package dev.synod.internal.replication;

import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.paxos.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.pekko.util.ByteString;
import org.junit.jupiter.api.Test;

class RunningHashTest {
  private final Random random = new Random(1);

  @Test
  void aPrefixNeverDepartsAndAForkDoesWhileItsLandmarkIsKept() {
    for (int run = 0; run < 300; run++) {
      List<RunningHash> common = grow(List.of(RunningHash.NONE), random.nextInt(600));
      List<RunningHash> one = grow(common, 1 + random.nextInt(RunningHash.LANDMARKS_KEPT));
      List<RunningHash> other = grow(common, 1 + random.nextInt(RunningHash.LANDMARKS_KEPT));
      RunningHash end = other.get(other.size() - 1);
      for (int slot = 0; slot < Math.min(one.size(), other.size()); slot++) {
        assertThat(one.get(slot).departsFrom(end, slot)).isEqualTo(slot >= common.size());
        assertThat(one.get(slot).hash() != other.get(slot).hash()).isEqualTo(slot >= common.size());
      }
      assertThat(end.landmarks()).hasSizeLessThanOrEqualTo(RunningHash.LANDMARKS_KEPT);
    }
  }

  @Test
  void valuesOfFormatOneLeaveNoTrace() {
    assertThat(RunningHash.NONE.after(7, Value.of(ByteString.fromString("old"))))
        .isEqualTo(RunningHash.NONE);
  }

  /** A new leader adds the slots, and others follow it. */
  private List<RunningHash> grow(List<RunningHash> log, int slots) {
    var longer = new ArrayList<>(log);
    for (int added = 0; added < slots; added++) {
      Value value = Value.of(ByteString.fromString("batch " + random.nextLong()));
      boolean opens = added == 0 || random.nextInt(4) == 0;
      longer.add(
          longer.get(longer.size() - 1).after(longer.size(), opens ? value.openingEpoch() : value));
    }
    return longer;
  }
}
