package dev.synod.journal.internal.log;

import dev.synod.journal.internal.disk.Bytes;
import dev.synod.journal.internal.disk.Contents;
import dev.synod.journal.internal.disk.Disk;
import dev.synod.journal.internal.disk.Encoder;
import dev.synod.journal.internal.disk.FileHeader;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Events by persistence id, in a log of frames. Appends and deletions collect in one frame, which
 * {@link #commit} writes and syncs.
 *
 * <p>The index runs ahead of the disk, so reads commit first, and after any {@link IOException} the
 * journal must only be reopened or closed. The plugin sees to that.
 */
public final class Journal implements Contents<Journal> {
  private static final Logger LOG = LoggerFactory.getLogger(Journal.class);

  /** A frame this large gains nothing from more company. */
  private static final int FULL_FRAME = 4 << 20;

  private static final int COMPACTION_STEP = 256 << 10;

  /** An event to append, which writes its own bytes. */
  public record Event(long sequenceNr, Consumer<Encoder> bytes) {}

  /** Receives a replayed event, and may keep its bytes. */
  public interface Reader {
    void accept(long sequenceNr, ByteBuffer bytes);
  }

  private final Disk disk;
  private final Segments.Limits limits;
  private final LongSupplier salts;
  private final Segments segments;
  private final Index index;
  private final FrameBuilder frame;
  private long nextFrame;
  private Optional<Segment> compacting = Optional.empty();
  private boolean spaceFreed;

  private Journal(Disk disk, Segments.Limits limits, LongSupplier salts, Recovery recovery) {
    this.disk = disk;
    this.limits = limits;
    this.salts = salts;
    this.segments = new Segments(disk, limits, salts, recovery);
    this.index = recovery.index();
    this.frame = new FrameBuilder(disk);
    this.nextFrame = recovery.nextFrame();
  }

  /**
   * Opens a locked directory, which may be empty. One of an earlier format gets a new manifest,
   * which closes its segments where their frames end, and then a new segment.
   */
  public static Journal open(Disk disk, Segments.Limits limits, LongSupplier salts)
      throws IOException {
    return open(disk, limits, salts, 0);
  }

  private static Journal open(Disk disk, Segments.Limits limits, LongSupplier salts, long synced)
      throws IOException {
    var recovery = new Recovery(disk);
    Closeable files = recovery;
    try {
      recovery.run();
      if (recovery.nextFrame() <= synced) {
        throw disk.damaged(Manifest.NAME, 0, "frame " + synced + " was synced, and has gone");
      }
      makeDurable(disk, recovery);
      var journal = new Journal(disk, limits, salts, recovery);
      files = journal;
      if (!recovery.format().equals(OptionalInt.of(FileHeader.FORMAT))) {
        journal.segments.writeManifest();
      }
      journal.segments.adopt(recovery.unlisted());
      journal.rearrange();
      files = () -> {};
      return journal;
    } finally {
      files.close();
    }
  }

  /** A killed process leaves unsynced changes readable, and they are about to be believed. */
  private static void makeDurable(Disk disk, Recovery recovery) throws IOException {
    disk.syncDirectory();
    if (!recovery.segments().isEmpty()) {
      Segment last = recovery.segments().get(recovery.segments().size() - 1);
      if (recovery.isTorn()) {
        LOG.warn(
            "Dropped an unfinished write at offset {} of {}/{}",
            last.end(),
            disk.location(),
            last.name());
      }
      last.settleTail();
    }
  }

  /**
   * Adds all the events to the next commit, or none.
   *
   * @return why they were refused, if they were
   */
  public Optional<Exception> append(String persistenceId, List<Event> events) throws IOException {
    commitIfFull();
    List<RecordHeader> entries = new ArrayList<>(events.size());
    List<Location> locations;
    try {
      List<Consumer<Encoder>> writers = new ArrayList<>(events.size());
      long highest = index.highestSequenceNr(persistenceId);
      if (highest == 0) {
        Bytes.requireEncodable(persistenceId);
      }
      for (Event event : events) {
        if (event.sequenceNr <= highest) {
          return Optional.of(reused(persistenceId, event.sequenceNr, highest));
        }
        highest = event.sequenceNr;
        var entry = new RecordHeader(persistenceId, event.sequenceNr, false);
        entries.add(entry);
        writers.add(
            out -> {
              entry.write(out);
              event.bytes.accept(out);
            });
      }
      locations = frame.add(segments.active(), writers);
    } catch (Exception refusal) { // Serializers written in Scala throw checked exceptions too.
      return Optional.of(refusal);
    }
    for (int i = 0; i < entries.size(); i++) {
      index.add(entries.get(i), locations.get(i));
    }
    return Optional.empty();
  }

  private static Exception reused(String persistenceId, long sequenceNr, long highest) {
    return new IllegalStateException(
        "Sequence number %s of [%s] is not above %s, the highest so far. Are two actors using this persistence id?"
            .formatted(sequenceNr, persistenceId, highest));
  }

  /** Adds to the next commit the deletion of the events so far, up to that sequence number. */
  public void delete(String persistenceId, long toSequenceNr) throws IOException {
    commitIfFull();
    long to = Math.min(toSequenceNr, index.highestSequenceNr(persistenceId));
    if (to > index.deletedTo(persistenceId)) {
      var entry = new RecordHeader(persistenceId, to, true);
      supersede(entry, entry::write);
    }
  }

  private void supersede(RecordHeader entry, Consumer<Encoder> record) {
    index.add(entry, frame.add(segments.active(), List.of(record)).get(0));
    spaceFreed = true;
  }

  /** Makes everything so far durable, together with one step of compaction if any is due. */
  public void commit() throws IOException {
    if (compacting.isPresent()) {
      copyLiveRecords(compacting.get());
    }
    if (frame.isEmpty()) {
      return;
    }
    Segment active = segments.active();
    active.prepareFor(frame.layoutIn(active).size(), limits.segmentSize());
    active.append(frame.finish(active, nextFrame));
    nextFrame++;
    if (spaceFreed || segments.needsAnother()) {
      rearrange();
    }
  }

  /** Whether a commit would free space, even with nothing else to write. */
  public boolean isCompacting() {
    return compacting.isPresent();
  }

  /** Copies at least as much as is being written, to keep pace, but not enough to stall. */
  private void copyLiveRecords(Segment source) throws IOException {
    int step = Math.max(frame.size(), Math.min(COMPACTION_STEP, limits.segmentSize() / 4));
    int target = frame.size() + Math.min(step, FULL_FRAME);
    while (source.liveBytes() > 0 && frame.size() < target) {
      Location location = source.firstLiveRecord();
      if (frame.size() + location.bytesInFrame() > Encoder.MAX_BYTES) {
        return; // It fits in a frame by itself.
      }
      ByteBuffer record = source.read(location);
      supersede(
          RecordHeader.read(record.duplicate()),
          out -> out.reserve(record.remaining()).put(record));
    }
  }

  private void rearrange() throws IOException {
    segments.rearrange(nextFrame);
    compacting = segments.worthCompacting();
    spaceFreed = false;
  }

  private void commitIfFull() throws IOException {
    if (frame.size() >= FULL_FRAME) {
      commit();
    }
  }

  private void commitIfPending() throws IOException {
    if (!frame.isEmpty()) {
      commit();
    }
  }

  public long highestSequenceNr(String persistenceId) throws IOException {
    commitIfPending();
    return index.highestSequenceNr(persistenceId);
  }

  /** Reads up to {@code max} events, both bounds included. */
  public void replay(String persistenceId, long from, long to, long max, Reader reader)
      throws IOException {
    commitIfPending();
    var events = index.events(persistenceId, from, to).iterator();
    for (long count = 0; count < max && events.hasNext(); count++) {
      Location location = events.next();
      ByteBuffer record = location.segment.read(location);
      reader.accept(RecordHeader.read(record).sequenceNr(), record);
    }
  }

  @Override
  public boolean isEmpty() {
    return index.isEmpty();
  }

  @Override
  public void checkInPlace() throws IOException {
    segments.checkInPlace();
  }

  @Override
  public Journal reopen() throws IOException {
    return open(disk, limits, salts, nextFrame - 1);
  }

  /** Drops whatever has not been committed. */
  @Override
  public void close() throws IOException {
    segments.close();
  }
}
