package dev.synod.journal.internal.log;

import dev.synod.journal.internal.disk.Bytes;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * Where the parts of one frame lie: the header, the records, a table, and zeros to the end of the
 * block. Records are serialized in one piece and never moved. The stamps are then written over
 * them, and the bytes that each stamp displaces go to the table, whose slots skip the stamps.
 *
 * @param length of the records
 */
record FrameLayout(int block, int length) {
  /** The most that a disk is trusted to write whole or not at all. */
  private static final int SECTOR = 512;

  /** Tiny segments have smaller ones, so that no two frames share a stamp. */
  static int sector(int block) {
    return Math.min(SECTOR, block);
  }

  int size() {
    return alignUp(tableEnd(), block);
  }

  /** Completes a frame of {@link #size} bytes, in which only the records are in place. */
  void pack(ByteBuffer frame, FrameHeader header, long offset) {
    clear(frame, recordsEnd(), table());
    clear(frame, tableEnd(), size());
    header.write(frame);
    frame.putLong(0, Stamp.of(FrameHeader.firstTag(header.salt(), header.number()), offset));
    int tag = header.checksum();
    int table = table();
    int slot = slot(1);
    for (int at = sector(); at < frame.limit(); at += sector()) {
      if (at < table) {
        frame.putLong(slot, frame.getLong(at));
        slot = slotAfter(slot);
      }
      frame.putLong(at, Stamp.of(tag, offset + at));
    }
  }

  /** Puts the records back together. False if a stamp or the padding is wrong. */
  boolean unpack(ByteBuffer frame, FrameHeader header, long offset) {
    boolean sound =
        frame.getLong(0) == Stamp.of(FrameHeader.firstTag(header.salt(), header.number()), offset);
    int tag = header.checksum();
    int table = table();
    int slot = slot(1);
    for (int at = sector(); at < frame.limit(); at += sector()) {
      sound &= frame.getLong(at) == Stamp.of(tag, offset + at);
      frame.putLong(at, at < table ? frame.getLong(slot) : 0);
      slot = slotAfter(slot);
    }
    return sound
        && Bytes.areZeros(frame, recordsEnd(), table)
        && Bytes.areZeros(frame, tableEnd(), size());
  }

  /** Reads one record, and the slots of the stamps that lie on it. */
  ByteBuffer read(Segment segment, Location record) throws IOException {
    long offset = record.frame.offset;
    ByteBuffer bytes = segment.read(offset + record.position, record.length);
    int end = record.position + record.length;
    int first = (record.position - Stamp.BYTES) / sector() + 1;
    int last = (end - 1) / sector();
    if (first <= last) {
      int from = slot(first);
      ByteBuffer slots = segment.read(offset + from, slot(last) + Stamp.BYTES - from);
      int slot = from;
      for (int at = first * sector(); at < end; at += sector()) {
        int start = Math.max(at, record.position);
        int count = Math.min(at + Stamp.BYTES, end) - start;
        bytes.put(start - record.position, slots, slot - from + start - at, count);
        slot = slotAfter(slot);
      }
    }
    return bytes;
  }

  private int sector() {
    return sector(block);
  }

  private int recordsEnd() {
    return FrameHeader.END + length;
  }

  private int table() {
    return alignUp(recordsEnd(), Stamp.BYTES);
  }

  private int tableEnd() {
    int displaced = (table() - 1) / sector();
    return displaced == 0 ? table() : slot(displaced) + Stamp.BYTES;
  }

  /** The slot of a sector, counted from 1 since the first stamp displaces nothing. */
  private int slot(int sectorNumber) {
    int slotsInSector = sector() / Stamp.BYTES - 1;
    int stampsBeforeTable = alignUp(table(), sector()) / sector();
    int rank = table() / Stamp.BYTES - stampsBeforeTable + sectorNumber - 1;
    return rank / slotsInSector * sector() + (rank % slotsInSector + 1) * Stamp.BYTES;
  }

  private int slotAfter(int slot) {
    int next = slot + Stamp.BYTES;
    return (next & (sector() - 1)) == 0 ? next + Stamp.BYTES : next;
  }

  private static void clear(ByteBuffer frame, int from, int to) {
    frame.put(from, Bytes.zeros(to - from), 0, to - from);
  }

  static int alignUp(int bytes, int powerOfTwo) {
    return (bytes + powerOfTwo - 1) & -powerOfTwo;
  }
}
