package dev.synod.journal.internal.log;

/**
 * The first eight bytes of every sector: a tag that says which frame wrote it, and a check of that
 * tag and of the sector's offset. The check keeps a damaged stamp from passing for an older one.
 */
final class Stamp {
  static final int BYTES = Long.BYTES;

  /** The tag of a sector that is prepared for frames and holds none. */
  static final int BLANK = 0;

  /** Not a multiple of any sector's size, so that zeros are never a stamp. */
  private static final int MAGIC = 0x53594e44;

  private Stamp() {}

  static long of(int tag, long offset) {
    // Each step is one-to-one, so a change to either half alone always shows.
    int mixed = tag * 0x9e3779b1;
    mixed = (mixed ^ (mixed >>> 15)) * 0x85ebca6b;
    return ((long) tag << 32) | Integer.toUnsignedLong(mixed ^ (int) offset ^ MAGIC);
  }

  static boolean isIntact(long stamp, long offset) {
    return stamp == of((int) (stamp >>> 32), offset);
  }
}
