package dev.synod.journal.internal.log;

import dev.synod.journal.internal.disk.Bytes;
import dev.synod.journal.internal.disk.Encoder;
import java.nio.ByteBuffer;

/**
 * What one record of a frame says: that an event has this sequence number, or that all events up to
 * it are deleted. An event's own bytes follow.
 */
record RecordHeader(String persistenceId, long sequenceNr, boolean deletion) {

  /** Reads a whole record, and leaves the buffer at the event's bytes. */
  static RecordHeader read(ByteBuffer record) {
    var entry = new RecordHeader(Bytes.text(record), record.getLong(), record.get() != 0);
    if (entry.sequenceNr < 1) {
      throw new IllegalArgumentException("Sequence numbers begin at 1");
    }
    return entry;
  }

  void write(Encoder out) {
    out.putText(persistenceId);
    out.putLong(sequenceNr);
    out.putBoolean(deletion);
  }
}
