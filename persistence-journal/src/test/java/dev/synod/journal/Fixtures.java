package dev.synod.journal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.synod.journal.internal.disk.Bytes;
import dev.synod.journal.internal.disk.Disk;
import dev.synod.journal.internal.disk.FileHeader;
import dev.synod.journal.internal.disk.MemoryDisk;
import dev.synod.journal.internal.log.Journal;
import dev.synod.journal.internal.log.Segment;
import dev.synod.journal.internal.log.Segments;
import dev.synod.journal.internal.snapshot.SnapshotFile;
import dev.synod.journal.internal.snapshot.Snapshots;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.LongStream;

/** Journals of text events, in segments so small that they roll and recycle all the time. */
public final class Fixtures {
  public static final Segments.Limits TINY = new Segments.Limits(1024, 2);

  private Fixtures() {}

  /** A disk that tears writes between the sectors of {@link #TINY}. */
  public static MemoryDisk tinyDisk() {
    return new MemoryDisk("journal", 64);
  }

  public static Journal open(MemoryDisk disk) throws IOException {
    return open(disk.mount(), TINY);
  }

  public static Journal open(Disk disk, Segments.Limits limits) throws IOException {
    return Journal.open(disk, limits, new Random(disk.list().size())::nextLong);
  }

  public static Journal.Event event(long sequenceNr, String text) {
    return new Journal.Event(sequenceNr, out -> out.putText(text));
  }

  /** Appends one event and commits it. */
  public static void store(Journal journal, String id, String text) throws IOException {
    var refusal = journal.append(id, List.of(event(journal.highestSequenceNr(id) + 1, text)));
    if (refusal.isPresent()) {
      throw new AssertionError(refusal.get());
    }
    journal.commit();
  }

  public static SortedMap<Long, String> events(Journal journal, String id) throws IOException {
    SortedMap<Long, String> events = new TreeMap<>();
    journal.replay(
        id, 1, Long.MAX_VALUE, Long.MAX_VALUE, (nr, bytes) -> events.put(nr, Bytes.text(bytes)));
    return events;
  }

  /** One id with that many events, each in a frame of 128 bytes: eight to a segment. */
  public static MemoryDisk journalOf(int frames) throws IOException {
    var disk = tinyDisk();
    try (var journal = open(disk)) {
      for (long nr : LongStream.rangeClosed(1, frames).toArray()) {
        store(journal, "a", "event " + nr + ".".repeat(40));
      }
    }
    return disk;
  }

  public static void save(Snapshots snapshots, String id, long sequenceNr, String state)
      throws IOException {
    byte[] bytes = state.getBytes(UTF_8);
    var description = ByteBuffer.wrap(new byte[] {1, 2, 3});
    snapshots.save(SnapshotFile.of(id, sequenceNr, 1000 + sequenceNr, description, bytes), bytes);
  }

  public static byte[] read(MemoryDisk disk, String name) throws IOException {
    try (var file = disk.mount().open(name)) {
      return Bytes.read(file, 0, (int) file.size()).array();
    }
  }

  public static void replace(MemoryDisk disk, String name, byte[] contents) throws IOException {
    disk.mount().delete(name);
    try (var file = disk.mount().create(name)) {
      file.write(0, ByteBuffer.wrap(contents));
    }
  }

  /** Writes over part of a file, for good. */
  public static void overwrite(MemoryDisk disk, String name, int offset, byte[] bytes)
      throws IOException {
    try (var file = disk.mount().open(name)) {
      file.write(offset, ByteBuffer.wrap(bytes));
      file.sync();
    }
  }

  /** Three frames, of which the last lacks its second sector. */
  public static MemoryDisk tornJournal() throws IOException {
    var disk = journalOf(2);
    byte[] before = read(disk, Segment.name(1));
    store(open(disk), "a", "torn" + ".".repeat(40));
    overwrite(disk, Segment.name(1), 320, Arrays.copyOfRange(before, 320, 384));
    return disk;
  }

  /** The body of the envelope that a file begins with. */
  public static byte[] bodyOf(byte[] file) {
    int start = FileHeader.OVERHEAD - Integer.BYTES;
    return Arrays.copyOfRange(file, start, start + ByteBuffer.wrap(file).getInt(8));
  }

  /** Gives a file that begins with an envelope another format number, and a checksum to match. */
  public static byte[] withFormat(byte[] file, int format) {
    var bytes = ByteBuffer.wrap(file.clone()).putInt(4, format);
    int checked = FileHeader.OVERHEAD - Integer.BYTES + bytes.getInt(8);
    return bytes.putInt(checked, Bytes.checksum(bytes.slice(0, checked))).array();
  }
}
