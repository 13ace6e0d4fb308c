package dev.synod.journal.internal.disk;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/** The fields that all formats share. Numbers are big-endian; a length precedes its bytes. */
public final class Bytes {
  static final int MAX_ARRAY = Integer.MAX_VALUE - 8;
  private static final int MAX_ZEROS = 4096;

  private static final ByteBuffer ZEROS = ByteBuffer.allocateDirect(MAX_ZEROS).asReadOnlyBuffer();

  private Bytes() {}

  public static ByteBuffer zeros(int length) {
    return ZEROS.slice(0, length);
  }

  /** For at most {@link #MAX_ZEROS} bytes. */
  public static boolean areZeros(ByteBuffer bytes, int from, int to) {
    return bytes.slice(from, to - from).equals(zeros(to - from));
  }

  /** Consumes the buffer. */
  public static int checksum(ByteBuffer bytes) {
    var crc = new CRC32C();
    crc.update(bytes);
    return (int) crc.getValue();
  }

  public static ByteBuffer read(Disk.File file, long position, int length) throws IOException {
    var bytes = ByteBuffer.allocate(length);
    file.read(position, bytes);
    return bytes.flip();
  }

  /** Takes a length and that many bytes, without copying them. */
  public static ByteBuffer field(ByteBuffer source) {
    int length = source.getInt();
    if (length < 0 || length > source.remaining()) {
      throw new BufferUnderflowException();
    }
    ByteBuffer field = source.slice(source.position(), length);
    source.position(source.position() + length);
    return field;
  }

  public static String text(ByteBuffer source) {
    return UTF_8.decode(field(source)).toString();
  }

  /** Refuses an id that would come back from the disk as a different one. */
  public static void requireEncodable(String persistenceId) {
    if (!UTF_8.newEncoder().canEncode(persistenceId)) {
      throw new IllegalArgumentException("A persistence id must be well-formed Unicode");
    }
  }
}
