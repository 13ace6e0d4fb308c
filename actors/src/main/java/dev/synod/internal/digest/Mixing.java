package dev.synod.internal.digest;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The arithmetic of a digest: the round of xxHash64 for each word, and the finalizer of SplitMix64
 * at the end. Both are one-to-one, so a change in a single word always shows.
 */
final class Mixing {
  static final long SEED = 0x27D4EB2F165667C5L;

  private Mixing() {}

  static long step(long hash, long word) {
    return Long.rotateLeft(hash + word * 0xC2B2AE3D27D4EB4FL, 31) * 0x9E3779B185EBCA87L;
  }

  /** Spreads every bit over all bits. Zero stays zero. */
  static long spread(long hash) {
    long spread = (hash ^ (hash >>> 30)) * 0xBF58476D1CE4E5B9L;
    spread = (spread ^ (spread >>> 27)) * 0x94D049BB133111EBL;
    return spread ^ (spread >>> 31);
  }

  static long pair(long first, long second) {
    return spread(step(step(SEED, first), second));
  }

  /** Ends a run of steps. Whatever is empty has the hash zero. */
  static long finish(long hash, long length) {
    return length == 0 ? 0 : pair(hash, length);
  }

  static long text(String text) {
    int length = text.length();
    long hash = SEED;
    int at = 0;
    for (; at < length - 3; at += 4) {
      hash =
          step(
              hash,
              text.charAt(at)
                  | (long) text.charAt(at + 1) << 16
                  | (long) text.charAt(at + 2) << 32
                  | (long) text.charAt(at + 3) << 48);
    }
    for (; at < length; at++) {
      hash = step(hash, text.charAt(at));
    }
    return finish(hash, length);
  }

  /** Does not depend on where the bytes are cut into chunks, and moves no chunk's position. */
  static long bytes(Iterable<ByteBuffer> chunks) {
    long hash = SEED;
    long length = 0;
    long partialWord = 0;
    for (ByteBuffer shared : chunks) {
      ByteBuffer chunk = shared.duplicate().order(ByteOrder.LITTLE_ENDIAN);
      while (chunk.hasRemaining()) {
        if (length % 8 == 0 && chunk.remaining() >= 8) {
          hash = step(hash, chunk.getLong());
          length += 8;
        } else {
          partialWord = partialWord << 8 | (chunk.get() & 0xFF);
          if (++length % 8 == 0) {
            hash = step(hash, Long.reverseBytes(partialWord));
            partialWord = 0;
          }
        }
      }
    }
    return finish(step(hash, partialWord), length);
  }
}
