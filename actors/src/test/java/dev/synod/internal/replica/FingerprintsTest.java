package dev.synod.internal.replica;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import org.apache.pekko.util.ByteString;
import org.junit.jupiter.api.Test;

class FingerprintsTest {
  @Test
  void exactlyTheIdsInTheQueueAreFoundAsItGrowsShrinksAndIsStored() {
    var random = new Random(1);
    long start = Integer.MAX_VALUE * 2L - 5000;
    var ids = new Fingerprints(start, ByteString.emptyByteString());
    long first = start;
    long end = start;
    for (int round = 0; round < 400; round++) {
      for (int left = random.nextInt(1 << random.nextInt(12)); left > 0; left--) {
        ids.add(ids.of("id" + end++));
      }
      first += random.nextInt(3) == 0 ? random.nextLong(end - first + 1) : 0;
      first = random.nextInt(30) == 0 ? end : first;
      ids.forgetBefore(first);
      if (random.nextInt(10) == 0) {
        ids = new Fingerprints(ids.first(), ids.stored());
      }
      assertThat(ids.size()).isEqualTo(end - first);
      for (long number = first - 20; number < end + 20; number += 1 + random.nextInt(20)) {
        assertThat(ids.find(ids.of("id" + number)))
            .isEqualTo(number >= first && number < end ? number : Fingerprints.ABSENT);
      }
    }
  }
}
