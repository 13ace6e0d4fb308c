package dev.synod.journal.internal.log;

/** Where one frame lies in its segment. The locations of its records share it. */
final class Frame {
  final long offset;

  /** Of the records. It is final once the frame is written. */
  int length;

  Frame(long offset, int length) {
    this.offset = offset;
    this.length = length;
  }
}
