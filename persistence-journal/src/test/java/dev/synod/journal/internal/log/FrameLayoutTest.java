package dev.synod.journal.internal.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.journal.Fixtures;
import dev.synod.journal.internal.disk.MemoryDisk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FrameLayoutTest {
  /** Records begin and end at every distance from a stamp, and tables span several sectors. */
  @ParameterizedTest
  @ValueSource(ints = {1 << 10, 4 << 10, 64 << 10})
  void recordsOfEverySizeReadBackBeforeAndAfterRecovery(int segmentSize) throws IOException {
    var disk = new MemoryDisk("journal");
    var limits = new Segments.Limits(segmentSize, 2);
    var random = new Random(segmentSize);
    List<ByteBuffer> written = new ArrayList<>();
    try (var journal = Fixtures.open(disk.mount(), limits)) {
      for (int size = 0; size < 600; size++) {
        for (int length : List.of(size, random.nextInt(size % 20 == 0 ? 100_000 : 40))) {
          byte[] bytes = new byte[length];
          random.nextBytes(bytes);
          written.add(ByteBuffer.wrap(bytes));
          var event = new Journal.Event(written.size(), out -> out.reserve(length).put(bytes));
          assertThat(journal.append("a", List.of(event))).isEmpty();
        }
        journal.commit();
      }
      assertThat(replay(journal)).isEqualTo(written);
    }
    assertThat(replay(Fixtures.open(disk.mount(), limits))).isEqualTo(written);
  }

  private static List<ByteBuffer> replay(Journal journal) throws IOException {
    List<ByteBuffer> events = new ArrayList<>();
    journal.replay("a", 1, Long.MAX_VALUE, Long.MAX_VALUE, (nr, bytes) -> events.add(bytes));
    return events;
  }
}
