package dev.synod.cluster.internal.backup;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.synod.internal.snapshot.Snapshot;
import dev.synod.internal.wire.SynodSerializer;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import org.apache.pekko.util.ByteString;

/**
 * The bytes of a backup. Numbers are big-endian, and text is as {@link DataOutputStream} writes it.
 *
 * <pre>
 * file    = "SYNODBAK" format:4 cluster began:8 survivor (1 machine)* 0 sha256:32
 * machine = name manifest headerLength:4 header size:8 snapshot
 * </pre>
 */
public final class BackupFile {
  private static final byte[] MAGIC = "SYNODBAK".getBytes(US_ASCII);
  private static final int FORMAT = 1;
  private static final int CHECKSUM_BYTES = 32;
  private static final int BUFFER_BYTES = 1 << 20;

  /** A machine's snapshot, whose bytes lie at that position. */
  public record Entry(String name, Snapshot header, long position, long size) {}

  /** The id is the start of the checksum. */
  public record Contents(
      String id, String cluster, Instant began, Optional<String> survivor, List<Entry> entries) {}

  private BackupFile() {}

  /** Writes beside the file, and takes its name only once all is synced and has been read back. */
  static final class Writer implements Closeable {
    private final Path file;
    private final Path draft;
    private final FileChannel channel;
    private final DataOutputStream out;

    Writer(Path target) throws IOException {
      file = target.toAbsolutePath();
      Path directory = file.getParent();
      if (directory == null || Files.isDirectory(file) || !Files.isDirectory(directory)) {
        throw new IOException(target + " does not name a file in a directory that exists");
      }
      if (Files.exists(file) && Files.size(file) > 0 && !beginsLikeABackup(file)) {
        throw new IOException(target + " exists and is not a backup. Give another name");
      }
      // A temporary file is private to its owner.
      draft = Files.createTempFile(directory, "synod-backup-", ".tmp");
      channel = FileChannel.open(draft, StandardOpenOption.READ, StandardOpenOption.WRITE);
      out = new DataOutputStream(Channels.newOutputStream(channel));
    }

    private static boolean beginsLikeABackup(Path file) throws IOException {
      try (var in = Files.newInputStream(file)) {
        return Arrays.equals(in.readNBytes(MAGIC.length), MAGIC);
      }
    }

    void begin(String cluster, Instant began, Optional<String> survivor) throws IOException {
      out.write(MAGIC);
      out.writeInt(FORMAT);
      out.writeUTF(cluster);
      out.writeLong(began.toEpochMilli());
      out.writeUTF(survivor.orElse(""));
    }

    void beginMachine(String name, Snapshot header, long size) throws IOException {
      var serializer = new SynodSerializer();
      byte[] bytes = serializer.toBinary(header);
      out.writeBoolean(true);
      out.writeUTF(name);
      out.writeUTF(serializer.manifest(header));
      out.writeInt(bytes.length);
      out.write(bytes);
      out.writeLong(size);
    }

    void write(ByteString bytes) throws IOException {
      out.write(bytes.toArrayUnsafe());
    }

    long position() throws IOException {
      return channel.position();
    }

    void dropFrom(long position) throws IOException {
      channel.truncate(position);
    }

    Contents finish() throws IOException {
      out.writeBoolean(false);
      out.write(checksumOf(channel, channel.size()));
      channel.force(true);
      try (var reader = new Reader(draft);
          var directory = FileChannel.open(draft.getParent(), StandardOpenOption.READ)) {
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        directory.force(true);
        return reader.contents();
      }
    }

    @Override
    public void close() throws IOException {
      channel.close();
      Files.deleteIfExists(draft);
    }
  }

  /** Opens only a file that is sound throughout. */
  public static final class Reader implements Closeable {
    private final FileChannel channel;
    private final Contents contents;

    public Reader(Path file) throws IOException {
      channel = FileChannel.open(file, StandardOpenOption.READ);
      try {
        contents = parse(verify(file));
      } catch (IOException e) {
        channel.close();
        throw e;
      }
    }

    public Contents contents() {
      return contents;
    }

    /** Some of the entry's bytes from the offset on. */
    ByteString read(Entry entry, long offset) throws IOException {
      int length = (int) Math.min(BUFFER_BYTES, entry.size() - offset);
      return ByteString.fromArrayUnsafe(bytesAt(channel, entry.position() + offset, length));
    }

    private byte[] verify(Path file) throws IOException {
      long size = channel.size();
      int start = MAGIC.length + Integer.BYTES;
      if (size < start || !Arrays.equals(bytesAt(channel, 0, MAGIC.length), MAGIC)) {
        throw new IOException(file + " is not a Synod backup");
      }
      int format = ByteBuffer.wrap(bytesAt(channel, MAGIC.length, Integer.BYTES)).getInt();
      if (format > FORMAT) {
        throw new IOException(
            "%s is a backup of format %d, and this release reads up to %d. Use a newer Synod."
                .formatted(file, format, FORMAT));
      }
      long end = size - CHECKSUM_BYTES;
      byte[] checksum = checksumOf(channel, end);
      if (end < start || !Arrays.equals(checksum, bytesAt(channel, end, CHECKSUM_BYTES))) {
        throw new IOException(file + " is cut short or damaged: it fails its checksum");
      }
      channel.position(start);
      return checksum;
    }

    private Contents parse(byte[] checksum) throws IOException {
      var in = new DataInputStream(Channels.newInputStream(channel));
      String cluster = in.readUTF();
      Instant began = Instant.ofEpochMilli(in.readLong());
      Optional<String> survivor = Optional.of(in.readUTF()).filter(id -> !id.isEmpty());
      var entries = new ArrayList<Entry>();
      while (in.readBoolean()) {
        String name = in.readUTF();
        String manifest = in.readUTF();
        var header =
            (Snapshot) new SynodSerializer().fromBinary(in.readNBytes(in.readInt()), manifest);
        long size = in.readLong();
        entries.add(new Entry(name, header, channel.position(), size));
        channel.position(channel.position() + size);
      }
      String id = HexFormat.of().formatHex(checksum, 0, 8);
      return new Contents(id, cluster, began, survivor, List.copyOf(entries));
    }

    @Override
    public void close() throws IOException {
      channel.close();
    }
  }

  private static byte[] checksumOf(FileChannel channel, long length) throws IOException {
    try {
      var digest = MessageDigest.getInstance("SHA-256");
      for (long at = 0; at < length; at += BUFFER_BYTES) {
        digest.update(bytesAt(channel, at, (int) Math.min(BUFFER_BYTES, length - at)));
      }
      return digest.digest();
    } catch (NoSuchAlgorithmException e) {
      throw new LinkageError("Every JVM has SHA-256", e);
    }
  }

  private static byte[] bytesAt(FileChannel channel, long position, int length) throws IOException {
    var bytes = new byte[length];
    for (var buffer = ByteBuffer.wrap(bytes); buffer.hasRemaining(); ) {
      if (channel.read(buffer, position + buffer.position()) < 0) {
        throw new EOFException("The backup has shrunk while it was read");
      }
    }
    return bytes;
  }
}
