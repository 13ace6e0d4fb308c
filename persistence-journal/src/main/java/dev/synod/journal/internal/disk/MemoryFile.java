package dev.synod.journal.internal.disk;

import java.io.EOFException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.random.RandomGenerator;

/** A file as a process sees it, and as it would be found after a power cut. */
final class MemoryFile {
  @SuppressWarnings("ArrayRecordComponent") // Private, and never compared.
  private record Write(int position, byte[] bytes) {}

  final long identity;

  private Contents visible = new Contents();
  private final Contents durable = new Contents();
  private final List<Write> unsynced = new ArrayList<>();

  MemoryFile(long identity) {
    this.identity = identity;
  }

  int size() {
    return visible.size;
  }

  void read(long position, ByteBuffer target) throws EOFException {
    if (position > visible.size - target.remaining()) {
      throw new EOFException("The file ends at offset " + visible.size);
    }
    target.put(visible.bytes, (int) position, target.remaining());
  }

  void write(long position, ByteBuffer source) {
    var write = new Write(Math.toIntExact(position), new byte[source.remaining()]);
    source.get(write.bytes);
    visible.apply(write, 0, write.bytes.length);
    unsynced.add(write);
  }

  void sync() {
    unsynced.forEach(write -> durable.apply(write, 0, write.bytes.length));
    unsynced.clear();
  }

  /** Unsynced writes stay readable, but no later sync will save them. */
  void forgetUnsynced() {
    unsynced.clear();
  }

  void cutPower(RandomGenerator random, int sector) {
    for (Write write : unsynced) {
      int length = write.bytes.length;
      switch (random.nextInt(4)) {
        case 0 -> durable.apply(write, 0, length);
        case 1 -> {
          int cut = write.position + random.nextInt(length + 1);
          durable.apply(write, 0, Math.max(0, cut - cut % sector - write.position));
        }
        case 2 -> keepSomeSectors(write, random, sector);
        default -> {} // Lost whole.
      }
    }
    unsynced.clear();
    visible = new Contents();
    visible.apply(new Write(0, durable.bytes), 0, durable.size);
  }

  private void keepSomeSectors(Write write, RandomGenerator random, int sector) {
    int length = write.bytes.length;
    for (int from = -(write.position % sector); from < length; from += sector) {
      if (random.nextInt(4) != 0) {
        durable.apply(write, Math.max(from, 0), Math.min(from + sector, length));
      }
    }
  }

  /** What was not synced is made durable first, so that no later sync undoes the damage. */
  void overwrite(int position, byte[] bytes) {
    write(position, ByteBuffer.wrap(bytes));
    sync();
  }

  void truncate(int size) {
    sync();
    for (Contents contents : List.of(visible, durable)) {
      contents.size = Math.min(size, contents.size);
      contents.bytes = Arrays.copyOf(contents.bytes, contents.size);
    }
  }

  void flipBit(long bit) {
    flip(visible.bytes, visible.size, bit);
    flip(durable.bytes, durable.size, bit);
    unsynced.forEach(write -> flip(write.bytes, write.bytes.length, bit - 8L * write.position));
  }

  private static void flip(byte[] bytes, int size, long bit) {
    if (bit >= 0 && bit / 8 < size) {
      bytes[(int) (bit / 8)] ^= (byte) (1 << (bit % 8));
    }
  }

  private static final class Contents {
    byte[] bytes = new byte[0];
    int size;

    void apply(Write write, int from, int to) {
      if (from == to) {
        return;
      }
      size = Math.max(size, write.position + to);
      if (size > bytes.length) {
        bytes = Arrays.copyOf(bytes, Math.max(size, 2 * bytes.length));
      }
      System.arraycopy(write.bytes, from, bytes, write.position + from, to - from);
    }
  }
}
