package dev.synod.internal.replica;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.synod.internal.digest.Aliases;
import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Payload;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.serialization.Serialization;
import org.apache.pekko.serialization.Serialization$;
import org.apache.pekko.serialization.Serializer;
import org.apache.pekko.serialization.Serializers;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;

/**
 * A state that is bound to Pekko's Jackson serializer, which would hold its bytes two to four times
 * over. Its mapper writes the same bytes here, uncompressed and in blocks, and reading them back
 * frees each block. So beside the state the heap holds its bytes or its copy, and never both.
 */
final class JacksonEncoding implements StateEncoding {
  private static final String PEKKO_JACKSON = "org.apache.pekko.serialization.jackson";

  /** Large enough that the collector does not move it, and a whole number of its regions. */
  private static final int BLOCK_BYTES = (2 << 20) - 64;

  /** A restore gives the serializer one array. */
  private static final long MAX_BYTES = Integer.MAX_VALUE - 8;

  /** How the serializer's compressed forms begin. */
  private static final byte GZIP_START = 0x1f;

  private static final byte LZ4_START = (byte) 0x87;

  private final Object state;
  private final Codec codec;
  private final Binding binding;
  private final HeapReserve reserve;
  private final Queue<ByteString> blocks = new ArrayDeque<>();
  private final Iterator<ByteString> unwritten;
  private long size;
  private boolean started;

  /** Empty for a state that has another serializer, or none. */
  static Optional<StateEncoding> of(
      Object state, Codec codec, Serialization serialization, LongConsumer taken) {
    return Binding.of(state, serialization)
        .map(binding -> new JacksonEncoding(state, codec, binding, taken));
  }

  /**
   * Reads a large state as its read-back did, and so with short pauses of the collector. Empty for
   * any that the serializer would have to decompress or migrate.
   *
   * @param like any state of the machine
   */
  static Optional<Object> readLarge(Payload stored, Object like, Serialization serialization) {
    ByteString bytes = stored.bytes();
    if (bytes.size() <= BLOCK_BYTES || bytes.head() == GZIP_START || bytes.head() == LZ4_START) {
      return Optional.empty();
    }
    return Binding.of(like, serialization)
        .filter(binding -> binding.serializer().identifier() == stored.serializer())
        .filter(binding -> binding.manifest().equals(stored.manifest()))
        .map(binding -> binding.read(new ArrayDeque<>(List.of(bytes)), new HeapReserve()));
  }

  private JacksonEncoding(Object state, Codec codec, Binding binding, LongConsumer taken) {
    this.state = state;
    this.codec = codec;
    this.binding = binding;
    reserve = new HeapReserve(taken);
    unwritten = binding.asSerializer(this::write);
  }

  private Iterator<ByteString> write() {
    try (var out = new BlockOutput()) {
      binding.mapper().writeValue(out, state);
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot serialize " + state.getClass().getName(), e);
    }
    return blocks.iterator();
  }

  @Override
  public @Nullable ByteString next() {
    if (!started) {
      started = true;
      return Frames.start(binding.serializer().identifier(), binding.manifest(), (int) size);
    }
    return unwritten.hasNext() ? unwritten.next() : null;
  }

  @Override
  public Verified readBack() {
    if (size <= BLOCK_BYTES) {
      ByteString bytes = blocks.stream().reduce(ByteString.emptyByteString(), ByteString::concat);
      Aliases aliases =
          codec.checkReadsBack(
              state, new Payload(binding.serializer().identifier(), binding.manifest(), bytes));
      return new Verified(codec.digest(state), aliases);
    }
    return StateEncoding.verify(state, binding.read(blocks, reserve), false, "");
  }

  private record Binding(
      Class<?> type,
      Serializer serializer,
      String manifest,
      ObjectMapper mapper,
      ExtendedActorSystem system) {
    static Optional<Binding> of(Object state, Serialization serialization) {
      Serializer serializer;
      ObjectMapper mapper;
      try {
        serializer = serialization.findSerializerFor(state);
        if (!serializer.getClass().getPackageName().equals(PEKKO_JACKSON)) {
          return Optional.empty();
        }
        // By name, since this module does not depend on that serializer.
        mapper = (ObjectMapper) serializer.getClass().getMethod("objectMapper").invoke(serializer);
      } catch (Exception leftToTheCodec) {
        return Optional.empty();
      }
      String manifest = Serializers.manifestFor(serializer, state);
      // Otherwise the serializer's settings choose the class that is read.
      return manifest.startsWith(state.getClass().getName())
          ? Optional.of(
              new Binding(state.getClass(), serializer, manifest, mapper, serialization.system()))
          : Optional.empty();
    }

    /** Takes each block out as it comes to it. */
    Object read(Queue<ByteString> blocks, HeapReserve reserve) {
      return asSerializer(
          () -> {
            try {
              return mapper.readValue(new BlockInput(blocks, reserve), type);
            } catch (IOException e) {
              throw new UncheckedIOException("Cannot read back a serialized " + type.getName(), e);
            }
          });
    }

    /** An actor reference is written with the address of its system. */
    <T> T asSerializer(Supplier<T> work) {
      return Serialization$.MODULE$.withTransportInformation(system, work::get);
    }
  }

  private final class BlockOutput extends OutputStream {
    private final Dilution dilution = new Dilution();
    private byte[] block = new byte[0];
    private int used;

    @Override
    public void write(int one) {
      write(new byte[] {(byte) one}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) {
      size += length;
      if (size > MAX_BYTES) {
        throw new IllegalStateException(
            "It takes over 2 GiB. Make the machine a StreamingStateMachine");
      }
      reserve.check(length);
      // No collection moves a block. But one must come before blocks fill the room that it needs.
      dilution.add(length / 4);
      for (int done = 0; done < length; ) {
        if (used == block.length) {
          close();
          block = new byte[(int) Math.min(BLOCK_BYTES, size)];
        }
        int count = Math.min(length - done, block.length - used);
        System.arraycopy(bytes, offset + done, block, used, count);
        used += count;
        done += count;
      }
    }

    @Override
    public void close() {
      if (used > 0) {
        blocks.add(ByteString.fromArrayUnsafe(block, 0, used));
      }
      block = new byte[0];
      used = 0;
    }
  }

  private static final class BlockInput extends InputStream {
    private final Queue<ByteString> blocks;
    private final HeapReserve reserve;
    private final Dilution dilution = new Dilution();
    private InputStream block = InputStream.nullInputStream();

    BlockInput(Queue<ByteString> blocks, HeapReserve reserve) {
      this.blocks = blocks;
      this.reserve = reserve;
    }

    @Override
    public int read() throws IOException {
      var one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
      reserve.check(length);
      dilution.add(length);
      if (block.available() == 0 && !blocks.isEmpty()) {
        block = blocks.remove().asInputStream();
      }
      return block.read(into, offset, length);
    }
  }
}
