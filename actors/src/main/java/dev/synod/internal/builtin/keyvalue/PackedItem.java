package dev.synod.internal.builtin.keyvalue;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.CRC32C;
import org.apache.pekko.util.ByteString;

/**
 * An {@link Item} as a store keeps it: in one array, which a snapshot only has to copy, and can
 * check without making an object of it. Snapshots hold this layout and replicas compare sums of
 * these checksums with stored ones, so neither may change.
 *
 * <pre>
 * length:4 revision:8 expiresAt:8 serializer:4 keyLength:4 manifestLength:4 key manifest value
 * </pre>
 */
final class PackedItem {
  private static final int REVISION = 4;
  private static final int EXPIRES_AT = 12;
  private static final int SERIALIZER = 20;
  private static final int KEY_LENGTH = 24;
  private static final int MANIFEST_LENGTH = 28;
  private static final int HEADER_BYTES = 32;

  /** About what an item's objects and index nodes take of the heap. */
  private static final int HEAP_OVERHEAD = 256;

  final String key;
  final long revision;
  final long expiresAt;
  final byte[] bytes;

  private PackedItem(String key, long revision, long expiresAt, byte[] bytes) {
    this.key = key;
    this.revision = revision;
    this.expiresAt = expiresAt;
    this.bytes = bytes;
  }

  static PackedItem of(Item item) {
    StoredValue value = item.value();
    byte[] key = item.key().getBytes(UTF_8);
    byte[] manifest = value.manifest().getBytes(UTF_8);
    var bytes = new byte[HEADER_BYTES + key.length + manifest.length + value.bytes().size()];
    ByteBuffer.wrap(bytes)
        .putInt(bytes.length)
        .putLong(item.revision())
        .putLong(item.expiresAt())
        .putInt(value.serializer())
        .putInt(key.length)
        .putInt(manifest.length)
        .put(key)
        .put(manifest)
        .put(value.bytes().toArrayUnsafe());
    return new PackedItem(item.key(), item.revision(), item.expiresAt(), bytes);
  }

  /** A copy of the item that begins at this index. */
  static PackedItem at(byte[] run, int start) {
    byte[] bytes = Arrays.copyOfRange(run, start, start + lengthAt(run, start));
    ByteBuffer in = ByteBuffer.wrap(bytes);
    var key = new String(bytes, HEADER_BYTES, in.getInt(KEY_LENGTH), UTF_8);
    return new PackedItem(key, in.getLong(REVISION), in.getLong(EXPIRES_AT), bytes);
  }

  static int lengthAt(byte[] run, int start) {
    int length = ByteBuffer.wrap(run).getInt(start);
    if (length < HEADER_BYTES || length > run.length - start) {
      throw new IllegalArgumentException("A stored item cannot take " + length + " bytes");
    }
    return length;
  }

  /** What the item that begins at this index counts toward the store's size. */
  static int weightAt(byte[] run, int start) {
    return lengthAt(run, start) - HEADER_BYTES + HEAP_OVERHEAD;
  }

  static long checksumAt(byte[] run, int start) {
    var crc = new CRC32C();
    crc.update(run, start, lengthAt(run, start));
    return mix(ByteBuffer.wrap(run).getLong(start + REVISION) << 32, crc.getValue());
  }

  static long mix(long sum, long next) {
    long product = (sum * 31 + next + 1) * 0x9E3779B97F4A7C15L;
    return product ^ (product >>> 29);
  }

  int weight() {
    return weightAt(bytes, 0);
  }

  Item unpack() {
    ByteBuffer in = ByteBuffer.wrap(bytes);
    int manifest = HEADER_BYTES + in.getInt(KEY_LENGTH);
    int value = manifest + in.getInt(MANIFEST_LENGTH);
    var stored =
        new StoredValue(
            in.getInt(SERIALIZER),
            new String(bytes, manifest, value - manifest, UTF_8),
            ByteString.fromArrayUnsafe(bytes, value, bytes.length - value));
    return new Item(key, stored, revision, expiresAt);
  }
}
