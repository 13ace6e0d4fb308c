package dev.synod.internal.builtin.singleton;

import dev.synod.internal.protocol.Codec;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Consumer;

/** Messages that wait for a singleton. When it is full, the oldest give way. */
final class MessageBuffer {
  /** What any message is taken to cost beyond its serialized bytes. */
  private static final int OVERHEAD_BYTES = 512;

  private record Waiting(Object message, long bytes) {}

  private final Queue<Waiting> waiting = new ArrayDeque<>();
  private final Codec codec;
  private final long limit;
  private final Consumer<Object> drop;
  private long bytes;

  MessageBuffer(Codec codec, long limit, Consumer<Object> drop) {
    this.codec = codec;
    this.limit = limit;
    this.drop = drop;
  }

  void add(Object message) {
    long size = sizeOf(message);
    if (size > limit) {
      drop.accept(message);
      return;
    }
    waiting.add(new Waiting(message, size));
    bytes += size;
    while (bytes > limit) {
      drop.accept(take());
    }
  }

  void drainTo(Consumer<Object> receiver) {
    while (!waiting.isEmpty()) {
      receiver.accept(take());
    }
  }

  private Object take() {
    Waiting oldest = waiting.remove();
    bytes -= oldest.bytes();
    return oldest.message();
  }

  /** A message without a serializer can still reach a singleton on this node. */
  private long sizeOf(Object message) {
    try {
      return OVERHEAD_BYTES + (long) codec.encode(message).weight();
    } catch (Codec.Failure unserializable) {
      return OVERHEAD_BYTES;
    }
  }
}
