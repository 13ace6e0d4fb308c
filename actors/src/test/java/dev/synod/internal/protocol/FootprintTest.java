package dev.synod.internal.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigInteger;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.pekko.util.ByteString;
import org.junit.jupiter.api.Test;

class FootprintTest {
  private static final int SIZE = 100_000;

  private record Holder(int number, Object value) {}

  @Test
  void aLargeValueIsFoundInAnyCommonWrapping() {
    List<Object> large =
        List.of(
            "x".repeat(SIZE),
            new byte[SIZE],
            new long[SIZE / 8],
            ByteString.fromArray(new byte[SIZE]),
            BigInteger.ONE.shiftLeft(8 * SIZE),
            IntStream.range(0, 1000).mapToObj(n -> new Holder(n, "x".repeat(100))).toList());
    for (Object value : large) {
      for (Object reply :
          List.of(
              value,
              new Holder(1, Optional.of(value)),
              new Object[] {null, value},
              Map.of("key", List.of(new Holder(1, value))))) {
        assertThat(Footprint.of(reply)).isBetween((long) SIZE, 2L * SIZE);
      }
    }
  }

  @Test
  void cyclesAndCollectionsThatThrowDoNoHarm() {
    var cycle = new ArrayList<Object>();
    IntStream.range(0, 100).forEach(n -> cycle.add(new Holder(n, cycle)));
    var broken =
        new AbstractList<String>() {
          @Override
          public String get(int index) {
            throw new StackOverflowError();
          }

          @Override
          public int size() {
            return 1;
          }
        };
    assertThat(Footprint.of(cycle)).isBetween(1L, (long) SIZE);
    assertThat(Footprint.of(broken)).isBetween(1L, (long) SIZE);
  }
}
