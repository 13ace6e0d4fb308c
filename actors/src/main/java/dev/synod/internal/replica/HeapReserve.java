package dev.synod.internal.replica;

import java.lang.ref.SoftReference;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Makes a snapshot that fills the heap fail itself, and not some other thread, where Pekko would
 * end the JVM. The collector frees the reserve before it fails any allocation: the other threads
 * live on that until the snapshot notices and lets go of its memory.
 */
final class HeapReserve {
  /** Work below this size is not worth a reserve. */
  private static final long SMALL = 8 << 20;

  private static final int BLOCKS = 256;
  private static final int BLOCK_BYTES = 64 << 10;

  private final LongConsumer taken;
  private long handled;
  private @Nullable SoftReference<byte[][]> reserve;

  HeapReserve() {
    this(bytes -> {});
  }

  /** {@code taken} is told of the bytes too, and may throw as well. */
  HeapReserve(LongConsumer taken) {
    this.taken = taken;
  }

  /** Notes that this many more bytes were written or read, and throws if the heap is full. */
  void check(long bytes) {
    taken.accept(bytes);
    handled += bytes;
    if (reserve == null && handled > SMALL) {
      reserve = new SoftReference<>(new byte[BLOCKS][BLOCK_BYTES]);
    } else if (reserve != null && reserve.get() == null) {
      throw new OutOfMemoryError("The heap is nearly full");
    }
  }
}
