package dev.synod.journal.internal.disk;

import dev.synod.journal.StorageException;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;

/**
 * How the manifest and each snapshot begin: magic, format, length, body, checksum. Every format
 * keeps this layout, so that a newer file can be told from a damaged one. A body may gain fields at
 * its end: decoders ignore what they do not know.
 */
public final class FileHeader {
  public static final int FORMAT = 2;

  /** The file that {@link #stage} writes. */
  public static final String STAGED = "staged.tmp";

  private static final int MAGIC = 0x53594e44; // "SYND"
  private static final int PREFIX = 12;
  public static final int OVERHEAD = PREFIX + Integer.BYTES;

  /** Makes sense of a body whose checksum is right. */
  public interface Decoder<T> {
    T decode(int format, ByteBuffer body);
  }

  private FileHeader() {}

  public static ByteBuffer wrap(ByteBuffer body) {
    var bytes = ByteBuffer.allocate(OVERHEAD + body.remaining());
    bytes.putInt(MAGIC).putInt(FORMAT).putInt(body.remaining()).put(body);
    return bytes.putInt(Bytes.checksum(bytes.slice(0, bytes.position()))).flip();
  }

  /** Writes and syncs the file {@link #STAGED}, ready to be renamed into place. */
  public static void stage(Disk disk, ByteBuffer body, ByteBuffer rest) throws IOException {
    disk.delete(STAGED);
    try (var file = disk.create(STAGED)) {
      ByteBuffer envelope = wrap(body);
      file.write(0, envelope);
      if (rest.hasRemaining()) {
        file.write(envelope.limit(), rest);
      }
      file.sync();
    }
  }

  public static int formatOf(Disk disk, String name) throws IOException {
    try (var file = disk.open(name)) {
      return read(disk, name, file, (format, body) -> format);
    }
  }

  /** Checks the envelope at the start of a file, and decodes its body. */
  public static <T> T read(Disk disk, String name, Disk.File file, Decoder<T> decoder)
      throws IOException {
    long room = Math.min(file.size(), Bytes.MAX_ARRAY) - OVERHEAD;
    if (room < 0) {
      throw disk.damaged(name, 0, "the file is cut short");
    }
    ByteBuffer prefix = Bytes.read(file, 0, PREFIX);
    int magic = prefix.getInt();
    int format = prefix.getInt();
    int length = prefix.getInt();
    if (magic != MAGIC || format < 1 || length < 0 || length > room) {
      throw disk.damaged(name, 0, "the header is invalid or cut short");
    }
    ByteBuffer bytes = Bytes.read(file, 0, OVERHEAD + length);
    if (bytes.getInt(PREFIX + length) != Bytes.checksum(bytes.slice(0, PREFIX + length))) {
      throw disk.damaged(name, 0, "the header fails its checksum");
    }
    if (format > FORMAT) {
      throw new StorageException.NewerFormat(disk.location(), name, format, FORMAT);
    }
    try {
      return decoder.decode(format, bytes.slice(PREFIX, length));
    } catch (BufferUnderflowException | IllegalArgumentException e) {
      throw disk.damaged(name, PREFIX, "the header is malformed");
    }
  }
}
