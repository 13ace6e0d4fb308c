package dev.synod.internal.replica;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.synod.internal.protocol.Payload;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.apache.pekko.util.ByteString;

/**
 * A snapshot's bytes are a series of payloads: the {@link MachineImage}, and then the state or its
 * pieces. Each is framed as its serializer, the lengths of its manifest and of its bytes, and those
 * two. An instance takes the series apart as its bytes arrive, wherever they were cut.
 */
final class Frames {
  private static final int NUMBERS = 3 * Integer.BYTES;

  private enum Field {
    NUMBERS,
    MANIFEST,
    BYTES
  }

  private final Consumer<Payload> receiver;
  private Field field = Field.NUMBERS;
  private ByteBuffer buffer = ByteBuffer.allocate(NUMBERS);
  private int serializer;
  private int length;
  private String manifest = "";

  Frames(Consumer<Payload> receiver) {
    this.receiver = receiver;
  }

  /** What goes before a payload's bytes. */
  static ByteString start(int serializer, String manifest, int length) {
    byte[] name = manifest.getBytes(UTF_8);
    var start = ByteBuffer.allocate(NUMBERS + name.length);
    return ByteString.fromArrayUnsafe(
        start.putInt(serializer).putInt(name.length).putInt(length).put(name).array());
  }

  static ByteString of(Payload payload) {
    return start(payload.serializer(), payload.manifest(), payload.bytes().size())
        .concat(payload.bytes());
  }

  void add(ByteString bytes) {
    ByteString rest = bytes;
    while (!rest.isEmpty()) {
      rest = rest.drop(rest.copyToBuffer(buffer));
      while (!buffer.hasRemaining()) {
        endField();
      }
    }
  }

  @SuppressWarnings("ByteBufferBackingArray") // The buffer is one that expect allocated.
  private void endField() {
    ByteBuffer full = buffer.flip();
    switch (field) {
      case NUMBERS -> {
        serializer = full.getInt();
        expect(Field.MANIFEST, full.getInt());
        length = full.getInt();
      }
      case MANIFEST -> {
        manifest = new String(full.array(), UTF_8);
        expect(Field.BYTES, length);
      }
      case BYTES -> {
        expect(Field.NUMBERS, NUMBERS);
        receiver.accept(
            new Payload(serializer, manifest, ByteString.fromArrayUnsafe(full.array())));
      }
    }
  }

  private void expect(Field next, int bytes) {
    field = next;
    buffer = ByteBuffer.allocate(bytes);
  }
}
