package dev.synod.internal.wire;

import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.util.ByteBufferBackedOutputStream;
import dev.synod.internal.Encoded;
import java.io.IOException;
import java.io.NotSerializableException;
import java.io.UncheckedIOException;
import java.nio.BufferOverflowException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.pekko.serialization.ByteBufferSerializer;
import org.apache.pekko.serialization.SerializerWithStringManifest;

/** The Pekko serializer for everything that is {@link Encoded}. It writes CBOR. */
public final class SynodSerializer extends SerializerWithStringManifest
    implements ByteBufferSerializer {
  private static final int IDENTIFIER = 0x53594e44; // "SYND"
  private static final String FORMAT = "2/";

  /** Its stored records are those of format 2, less the components gained since. */
  private static final String FORMAT_1 = "1/";

  private static final Map<Class<?>, String> MANIFEST_OF =
      Catalog.MANIFESTS.entrySet().stream()
          .collect(Collectors.toUnmodifiableMap(Map.Entry::getValue, e -> FORMAT + e.getKey()));

  private static final Map<Class<?>, ObjectReader> READERS = new ConcurrentHashMap<>();
  private static final Map<Class<?>, ObjectWriter> WRITERS = new ConcurrentHashMap<>();

  @Override
  public int identifier() {
    return IDENTIFIER;
  }

  @Override
  public String manifest(Object value) {
    String manifest = MANIFEST_OF.get(value.getClass());
    if (manifest == null) {
      throw new IllegalArgumentException(value.getClass().getName() + " has no manifest");
    }
    return manifest;
  }

  @Override
  public byte[] toBinary(Object value) {
    try {
      return writerFor(value).writeValueAsBytes(value);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void toBinary(Object value, ByteBuffer buffer) {
    try {
      writerFor(value).writeValue(new ByteBufferBackedOutputStream(buffer), value);
    } catch (IOException e) {
      // Callers know a full buffer by this exception, which Jackson wraps.
      if (e.getCause() instanceof BufferOverflowException full) {
        throw full;
      }
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public Object fromBinary(byte[] bytes, String manifest) throws NotSerializableException {
    return read(manifest, bytes, 0, bytes.length);
  }

  @Override
  public Object fromBinary(ByteBuffer buffer, String manifest) throws NotSerializableException {
    int length = buffer.remaining();
    ByteBuffer heap = buffer.hasArray() ? buffer : ByteBuffer.allocate(length).put(buffer).flip();
    return read(manifest, heap.array(), heap.arrayOffset() + heap.position(), length);
  }

  private static ObjectWriter writerFor(Object value) {
    return WRITERS.computeIfAbsent(value.getClass(), Cbor.MAPPER::writerFor);
  }

  private static Object read(String manifest, byte[] bytes, int offset, int length)
      throws NotSerializableException {
    if (manifest.equals(FORMAT_1 + "envelope")) {
      return new OutdatedMessage();
    }
    boolean known = manifest.startsWith(FORMAT) || manifest.startsWith(FORMAT_1);
    Class<?> type = known ? Catalog.MANIFESTS.get(manifest.substring(FORMAT.length())) : null;
    if (type == null) {
      throw new NotSerializableException(
          "This release of Synod cannot read \"%s\". A newer one may have written it."
              .formatted(manifest));
    }
    try {
      CborValidator.check(ByteBuffer.wrap(bytes, offset, length));
      ObjectReader reader = READERS.computeIfAbsent(type, Cbor.MAPPER::readerFor);
      return Objects.requireNonNull(reader.readValue(bytes, offset, length), "it is null");
    } catch (IOException | RuntimeException e) {
      var malformed = new NotSerializableException("Malformed " + manifest + ": " + e.getMessage());
      malformed.initCause(e);
      throw malformed;
    }
  }
}
