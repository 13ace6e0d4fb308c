package dev.synod.journal.internal.log;

/**
 * Where one record lies, after its length. The checksum guards each later read of it, so that
 * damage since opening is neither replayed nor copied under a fresh checksum.
 */
final class Location {
  final Segment segment;
  final Frame frame;

  /** Counted from the start of the frame. */
  final int position;

  final int length;
  final int checksum;

  /** False once the record is deleted or superseded. Only its segment changes this. */
  boolean live;

  Location(Segment segment, Frame frame, int position, int length, int checksum) {
    this.segment = segment;
    this.frame = frame;
    this.position = position;
    this.length = length;
    this.checksum = checksum;
  }

  int bytesInFrame() {
    return Integer.BYTES + length;
  }
}
