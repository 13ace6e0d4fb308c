package dev.synod.journal.internal.disk;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.function.Consumer;
import java.util.function.IntFunction;

/** A buffer that grows as fields are added. {@link Bytes} reads them back. */
public final class Encoder {
  /** 256 MiB, and room for the header of the frame that holds them. */
  public static final int MAX_BYTES = (256 << 20) + 64;

  private final IntFunction<ByteBuffer> allocator;
  private ByteBuffer buffer;

  public Encoder(IntFunction<ByteBuffer> allocator, int capacity) {
    this.allocator = allocator;
    this.buffer = allocator.apply(capacity);
  }

  public static Encoder onHeap() {
    return new Encoder(ByteBuffer::allocate, 256);
  }

  /** The buffer, with room for that many more bytes. Valid until it next grows. */
  public ByteBuffer reserve(int bytes) {
    if (bytes > buffer.remaining()) {
      long needed = (long) buffer.position() + bytes;
      if (needed > MAX_BYTES) {
        throw new IllegalArgumentException("One write cannot exceed " + (MAX_BYTES >> 20) + " MiB");
      }
      grow((int) needed);
    }
    return buffer;
  }

  /** A view of the contents and the room after them, which does not count against the limit. */
  public ByteBuffer extendedTo(int size) {
    if (size > buffer.capacity()) {
      grow(size);
    }
    return buffer.slice(0, size);
  }

  private void grow(int needed) {
    int capacity = Math.max(needed, Math.min(2 * Integer.highestOneBit(needed), MAX_BYTES));
    buffer = allocator.apply(capacity).put(buffer.slice(0, buffer.position()));
  }

  public void putBoolean(boolean value) {
    reserve(1).put((byte) (value ? 1 : 0));
  }

  public void putInt(int value) {
    reserve(Integer.BYTES).putInt(value);
  }

  public void putLong(long value) {
    reserve(Long.BYTES).putLong(value);
  }

  public void putText(String text) {
    putField(ByteBuffer.wrap(text.getBytes(UTF_8)));
  }

  public void putField(ByteBuffer bytes) {
    putInt(bytes.remaining());
    reserve(bytes.remaining()).put(bytes);
  }

  /** Lets the writer fill a field in the room that is left. If it throws, nothing is added. */
  public void putFieldInPlace(Consumer<ByteBuffer> writer) {
    int start = reserve(Integer.BYTES).position() + Integer.BYTES;
    ByteBuffer room = buffer.slice(start, buffer.capacity() - start);
    writer.accept(room);
    buffer.putInt(room.position()).position(start + room.position());
  }

  public int size() {
    return buffer.position();
  }

  public int capacity() {
    return buffer.capacity();
  }

  public void resize(int size) {
    buffer.position(size);
  }

  /** A view of everything from that position on. */
  public ByteBuffer from(int position) {
    return buffer.slice(position, buffer.position() - position);
  }
}
