package dev.synod.testkit.internal.runtime;

import java.util.HashMap;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** How often each fault or rare path occurred, since an idle run passes every safety check. */
public final class Counters {
  private final Map<String, Long> counts = new HashMap<>();

  public void count(String what) {
    counts.merge(what, 1L, Long::sum);
  }

  long get(String what) {
    return counts.getOrDefault(what, 0L);
  }

  public void addAll(Counters other) {
    other.counts.forEach((what, count) -> counts.merge(what, count, Long::sum));
  }

  public SortedMap<String, Long> byName() {
    return new TreeMap<>(counts);
  }
}
