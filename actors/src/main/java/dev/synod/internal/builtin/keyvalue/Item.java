package dev.synod.internal.builtin.keyvalue;

import java.util.zip.CRC32C;

/**
 * A key with the value that it was given at one revision.
 *
 * @param expiresAt in milliseconds since 1970, by the agreed time, or {@link #NEVER}
 */
public record Item(String key, StoredValue value, long revision, long expiresAt) {
  public static final long NEVER = 0;

  /** About what an item's objects and index nodes take of the heap. */
  private static final int HEAP_OVERHEAD = 256;

  /** About what its numbers and lengths take of a message. */
  private static final int WIRE_OVERHEAD = 32;

  /** What it counts toward the store's size. */
  int weight() {
    return Keys.utf8Length(key) + value.size() + HEAP_OVERHEAD;
  }

  int wireBytes() {
    return weight() - HEAP_OVERHEAD + WIRE_OVERHEAD;
  }

  /** Sums of these are stored with the replicas' digests, so the formula must never change. */
  long checksum() {
    var crc = new CRC32C();
    crc.update(value.bytes().toArrayUnsafe());
    long sum = mix(revision, key.hashCode());
    sum = mix(sum, expiresAt);
    sum = mix(sum, value.serializer());
    sum = mix(sum, value.manifest().hashCode());
    return mix(sum, crc.getValue());
  }

  static long mix(long sum, long next) {
    long product = (sum * 31 + next + 1) * 0x9E3779B97F4A7C15L;
    return product ^ (product >>> 29);
  }
}
