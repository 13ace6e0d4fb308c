package dev.synod.internal.builtin.keyvalue;

import java.util.Comparator;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * A store's present items, changed in place. Synod compares and digests only the fields that are
 * not transient, so a check costs the same for any number of keys. A snapshot is still checked in
 * full, since the copy that is read back sums up its own checksum.
 */
final class Contents {
  private static final Comparator<PackedItem> SOONEST_FIRST =
      Comparator.<PackedItem>comparingLong(item -> item.expiresAt)
          .thenComparingLong(item -> item.revision);

  private final transient NavigableMap<String, PackedItem> byKey = new TreeMap<>();
  private final transient NavigableMap<Long, PackedItem> byRevision = new TreeMap<>();
  private final transient NavigableSet<PackedItem> byExpiry = new TreeSet<>(SOONEST_FIRST);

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

  @Nullable PackedItem get(String key) {
    return byKey.get(key);
  }

  /** The keys that begin with a prefix are neighbours, so no upper bound need be computed. */
  Iterable<PackedItem> from(String prefix, String after) {
    return (after.compareTo(prefix) < 0 ? byKey.tailMap(prefix, true) : byKey.tailMap(after, false))
        .values();
  }

  NavigableMap<Long, PackedItem> byRevision() {
    return byRevision;
  }

  /** The items that have a time to live, soonest first. */
  NavigableSet<PackedItem> expiring() {
    return byExpiry;
  }

  /** Returns the item that it replaces. */
  @Nullable PackedItem put(PackedItem item) {
    count(item.bytes, 0, 1);
    return unindex(index(item));
  }

  @Nullable PackedItem remove(String key) {
    return unindex(byKey.remove(key));
  }

  /** Takes packed items, one after another. */
  void restore(byte[] run) {
    for (int at = 0; at < run.length; at += PackedItem.lengthAt(run, at)) {
      put(PackedItem.at(run, at));
    }
  }

  /** Counts the items as {@link #restore} does, and keeps none. */
  void sumUp(byte[] run) {
    for (int at = 0; at < run.length; at += PackedItem.lengthAt(run, at)) {
      count(run, at, 1);
    }
  }

  private @Nullable PackedItem index(PackedItem item) {
    byRevision.put(item.revision, item);
    if (item.expiresAt != Item.NEVER) {
      byExpiry.add(item);
    }
    return byKey.put(item.key, item);
  }

  private @Nullable PackedItem unindex(@Nullable PackedItem old) {
    if (old != null) {
      count(old.bytes, 0, -1);
      byRevision.remove(old.revision);
      if (old.expiresAt != Item.NEVER) {
        byExpiry.remove(old);
      }
    }
    return old;
  }

  private void count(byte[] run, int at, int sign) {
    keys += sign;
    bytes += (long) sign * PackedItem.weightAt(run, at);
    checksum += sign * PackedItem.checksumAt(run, at);
  }
}
