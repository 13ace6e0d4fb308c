package dev.synod.internal.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * Refuses CBOR that Synod never writes and Jackson reads badly: a run of tags takes it quadratic
 * time and memory, and broken UTF-8 becomes a string that it cannot write again.
 */
final class CborValidator {
  private static final int BYTES = 2;
  private static final int TEXT = 3;
  private static final int TAG = 6;
  private static final int ONE_BYTE_FOLLOWS = 24;
  private static final int EIGHT_BYTES_FOLLOW = 27;

  private CborValidator() {}

  /** Reads the buffer to its end, stepping over the contents of byte strings. */
  static void check(ByteBuffer in) throws IOException {
    while (in.hasRemaining()) {
      int head = in.get() & 0xff;
      int type = head >> 5;
      long argument = argument(head & 0x1f, in);
      if (type == TAG) {
        throw new IOException("it holds a CBOR tag");
      }
      if (type == BYTES || type == TEXT) {
        int length = available(argument, in);
        if (type == TEXT && !isAscii(in, length)) {
          UTF_8.newDecoder().decode(in.slice(in.position(), length));
        }
        in.position(in.position() + length);
      }
    }
  }

  private static long argument(int code, ByteBuffer in) throws IOException {
    if (code < ONE_BYTE_FOLLOWS) {
      return code;
    }
    long argument = 0;
    if (code <= EIGHT_BYTES_FOLLOW) {
      for (int left = available(1L << (code - ONE_BYTE_FOLLOWS), in); left > 0; left--) {
        argument = (argument << 8) | (in.get() & 0xff);
      }
    }
    return argument;
  }

  private static int available(long length, ByteBuffer in) throws IOException {
    if (length < 0 || length > in.remaining()) {
      throw new IOException("it ends in the middle of a value");
    }
    return (int) length;
  }

  private static boolean isAscii(ByteBuffer in, int length) {
    for (int i = 0; i < length; i++) {
      if (in.get(in.position() + i) < 0) {
        return false;
      }
    }
    return true;
  }
}
