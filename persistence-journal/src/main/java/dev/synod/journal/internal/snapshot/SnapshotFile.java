package dev.synod.journal.internal.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.synod.journal.internal.disk.Bytes;
import dev.synod.journal.internal.disk.Disk;
import dev.synod.journal.internal.disk.Encoder;
import dev.synod.journal.internal.disk.FileHeader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;

/**
 * The header of a snapshot's file. The state fills the rest of the file.
 *
 * @param description what the plugin needs to deserialize the state
 * @param laterFields whatever a later version has added to the header
 */
public record SnapshotFile(
    String persistenceId,
    long sequenceNr,
    long timestamp,
    ByteBuffer description,
    int stateLength,
    int stateChecksum,
    ByteBuffer laterFields) {

  private static final Pattern NAME = Pattern.compile("[0-9a-f]{32}-[0-9]{19}");
  private static final int VERIFIED_AT_ONCE = 1 << 20;

  public static SnapshotFile of(
      String persistenceId, long sequenceNr, long timestamp, ByteBuffer description, byte[] state) {
    Bytes.requireEncodable(persistenceId);
    if (sequenceNr < 0) {
      throw new IllegalArgumentException("A snapshot's sequence number cannot be negative");
    }
    int checksum = Bytes.checksum(ByteBuffer.wrap(state));
    return new SnapshotFile(
        persistenceId, sequenceNr, timestamp, description, state.length, checksum, Bytes.zeros(0));
  }

  /** Names of one persistence id sort together, by sequence number. */
  public static String name(String persistenceId, long sequenceNr) {
    try {
      byte[] digest = MessageDigest.getInstance("SHA-256").digest(persistenceId.getBytes(UTF_8));
      return String.format(
          Locale.ROOT, "%s-%019d", HexFormat.of().formatHex(digest, 0, 16), sequenceNr);
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("Every JDK has SHA-256", e);
    }
  }

  public static boolean isName(String name) {
    return NAME.matcher(name).matches();
  }

  String name() {
    return name(persistenceId, sequenceNr);
  }

  ByteBuffer encode() {
    var out = Encoder.onHeap();
    out.putText(persistenceId);
    out.putLong(sequenceNr);
    out.putLong(timestamp);
    out.putField(description.duplicate());
    out.putInt(stateLength);
    out.putInt(stateChecksum);
    out.reserve(laterFields.remaining()).put(laterFields.duplicate());
    return out.from(0);
  }

  public static SnapshotFile read(Disk disk, String name) throws IOException {
    try (var file = disk.open(name)) {
      SnapshotFile header = FileHeader.read(disk, name, file, (format, body) -> decode(body));
      if (!header.name().equals(name)) {
        throw disk.damaged(name, 0, "it holds another snapshot");
      }
      if (header.stateLength < 0 || file.size() != header.stateOffset() + header.stateLength) {
        throw disk.damaged(name, header.stateOffset(), "its length is wrong");
      }
      return header;
    }
  }

  private static SnapshotFile decode(ByteBuffer in) {
    return new SnapshotFile(
        Bytes.text(in),
        in.getLong(),
        in.getLong(),
        Bytes.field(in),
        in.getInt(),
        in.getInt(),
        in.slice());
  }

  byte[] readState(Disk disk) throws IOException {
    byte[] state = new byte[stateLength];
    readThrough(disk, state);
    return state;
  }

  /** Checks the state without holding all of it in memory. */
  public void verifyState(Disk disk) throws IOException {
    readThrough(disk, new byte[Math.min(stateLength, VERIFIED_AT_ONCE)]);
  }

  private void readThrough(Disk disk, byte[] window) throws IOException {
    var crc = new CRC32C();
    long offset = stateOffset();
    try (var file = disk.open(name())) {
      for (long done = 0; done < stateLength; done += window.length) {
        int length = (int) Math.min(window.length, stateLength - done);
        file.read(offset + done, ByteBuffer.wrap(window, 0, length));
        crc.update(window, 0, length);
      }
    }
    if ((int) crc.getValue() != stateChecksum) {
      throw disk.damaged(name(), offset, "the state fails its checksum");
    }
  }

  private long stateOffset() {
    return (long) FileHeader.OVERHEAD + encode().remaining();
  }
}
