package dev.synod.internal.builtin.keyvalue;

import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Queue;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * A store's present items, changed in place. Synod compares and digests only the fields that are
 * not transient, so a check costs the same for any number of keys. A snapshot is still checked in
 * full, since the copy that is read back sums up its own checksum.
 */
final class Contents {
  private static final Comparator<Item> SOONEST_FIRST =
      Comparator.comparingLong(Item::expiresAt).thenComparingLong(Item::revision);

  private final transient NavigableMap<String, Item> byKey = new TreeMap<>();
  private final transient NavigableMap<Long, Item> byRevision = new TreeMap<>();
  private final transient NavigableSet<Item> byExpiry = new TreeSet<>(SOONEST_FIRST);

  /** Indexed on first use, which spares that work for the copy that only checks a snapshot. */
  private final transient Queue<List<Item>> restored = new ArrayDeque<>();

  private long keys;
  private long bytes;
  private long checksum;

  long keys() {
    return keys;
  }

  long bytes() {
    return bytes;
  }

  long checksum() {
    return checksum;
  }

  @Nullable Item get(String key) {
    indexRestored();
    return byKey.get(key);
  }

  /** The keys that begin with a prefix are neighbours, so no upper bound need be computed. */
  Iterable<Item> from(String prefix, String after) {
    indexRestored();
    return (after.compareTo(prefix) < 0 ? byKey.tailMap(prefix, true) : byKey.tailMap(after, false))
        .values();
  }

  NavigableMap<Long, Item> byRevision() {
    indexRestored();
    return byRevision;
  }

  /** The items that have a time to live, soonest first. */
  NavigableSet<Item> expiring() {
    indexRestored();
    return byExpiry;
  }

  /** Returns the item that it replaces. */
  @Nullable Item put(Item item) {
    indexRestored();
    count(item, 1);
    return unindex(index(item));
  }

  @Nullable Item remove(String key) {
    indexRestored();
    return unindex(byKey.remove(key));
  }

  void restore(List<Item> items) {
    items.forEach(item -> count(item, 1));
    restored.add(items);
  }

  private void indexRestored() {
    while (!restored.isEmpty()) {
      restored.remove().forEach(this::index);
    }
  }

  private @Nullable Item index(Item item) {
    byRevision.put(item.revision(), item);
    if (item.expiresAt() != Item.NEVER) {
      byExpiry.add(item);
    }
    return byKey.put(item.key(), item);
  }

  private @Nullable Item unindex(@Nullable Item old) {
    if (old != null) {
      count(old, -1);
      byRevision.remove(old.revision());
      if (old.expiresAt() != Item.NEVER) {
        byExpiry.remove(old);
      }
    }
    return old;
  }

  private void count(Item item, int sign) {
    keys += sign;
    bytes += (long) sign * item.weight();
    checksum += sign * item.checksum();
  }
}
