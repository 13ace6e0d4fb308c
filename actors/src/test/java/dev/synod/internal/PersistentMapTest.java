package dev.synod.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class PersistentMapTest {
  @Test
  void aChangeActsAsOnAHashMapAndLeavesTheOriginalAlone() {
    var random = new Random(1);
    var expected = new HashMap<>(Map.of(1, -1, 2, -2));
    PersistentMap<Integer, Integer> map = PersistentMap.copyOf(expected);
    for (int change = 0; change < 1000; change++) {
      PersistentMap<Integer, Integer> original = map;
      Map<Integer, Integer> before = Map.copyOf(expected);
      int key = random.nextInt(30);
      if (random.nextBoolean()) {
        expected.put(key, change);
        map = map.with(key, change);
      } else {
        expected.remove(key);
        map = map.without(key);
      }

      assertThat(map).isEqualTo(expected).hasSameHashCodeAs(expected);
      assertThat(expected).isEqualTo(map);
      assertThat(map.containsKey(key)).isEqualTo(expected.containsKey(key));
      assertThat(original).isEqualTo(before);
      assertThat(PersistentMap.copyOf(map)).isSameAs(map);
    }
  }
}
