package dev.synod.internal.builtin.keyvalue;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.NavigableMap;
import java.util.Queue;
import java.util.TreeMap;

/**
 * The past values that a watch may still need. A watch whose present values take several pages
 * holds a revision, and reads every page as of that. Only an item from before a hold is kept when
 * it is replaced, so a store that nobody holds keeps nothing.
 */
final class HeldValues {
  /** An item that the change at revision {@code at} replaced or deleted. */
  record Replaced(PackedItem item, long at) {}

  private final long maxBytes;
  private final transient Queue<Replaced> oldestFirst = new ArrayDeque<>();
  private final transient NavigableMap<Long, Replaced> byRevision = new TreeMap<>();

  /** Every revision that was held, from this one on, can be read. */
  private long from;

  private long through;
  private long bytes;
  private long checksum;

  HeldValues(long maxBytes) {
    this.maxBytes = maxBytes;
  }

  long from() {
    return from;
  }

  long through() {
    return through;
  }

  long checksum() {
    return PackedItem.mix(PackedItem.mix(checksum, from), through);
  }

  boolean isEmpty() {
    return oldestFirst.isEmpty();
  }

  Collection<Replaced> oldestFirst() {
    return oldestFirst;
  }

  NavigableMap<Long, Replaced> byRevision() {
    return byRevision;
  }

  void hold(long revision) {
    through = revision;
  }

  boolean wants(PackedItem item) {
    return item.revision <= through;
  }

  void keep(Replaced replaced) {
    oldestFirst.add(replaced);
    byRevision.put(replaced.item().revision, replaced);
    count(replaced, 1);
    while (bytes > maxBytes) {
      forgetOldest();
    }
  }

  /** Counts it as {@link #keep} does, and does not keep it. */
  void sumUp(Replaced replaced) {
    count(replaced, 1);
  }

  void forgetThrough(long revision) {
    while (!isEmpty() && oldestFirst.element().at() <= revision) {
      forgetOldest();
    }
  }

  void restore(StorePiece.Header header) {
    from = header.heldFrom();
    through = header.heldThrough();
  }

  private void forgetOldest() {
    Replaced oldest = oldestFirst.remove();
    byRevision.remove(oldest.item().revision);
    count(oldest, -1);
    from = oldest.at();
  }

  private void count(Replaced replaced, int sign) {
    bytes += (long) sign * replaced.item().weight();
    checksum +=
        sign * PackedItem.mix(PackedItem.checksumAt(replaced.item().bytes, 0), replaced.at());
  }
}
