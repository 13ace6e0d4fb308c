package dev.synod.testkit;

import java.util.HashMap;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** How often each fault or rare path occurred, since an idle run passes every safety check. */
final class Counters {
  private final Map<String, Long> counts = new HashMap<>();

  void count(String what) {
    counts.merge(what, 1L, Long::sum);
  }

  long get(String what) {
    return counts.getOrDefault(what, 0L);
  }

  void addAll(Counters other) {
    other.counts.forEach((what, count) -> counts.merge(what, count, Long::sum));
  }

  SortedMap<String, Long> byName() {
    return new TreeMap<>(counts);
  }
}
