package dev.synod.internal.wire;

import com.sun.management.ThreadMXBean;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Envelope;
import dev.synod.internal.protocol.Submit;
import java.io.IOException;
import java.io.NotSerializableException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * A Jazzer target: any bytes give a value that can be written again, or a {@link
 * NotSerializableException}, with bounded allocation. The first byte chooses the manifest.
 */
public final class WireFuzzer {
  static final List<String> MANIFESTS =
      Catalog.MANIFESTS.keySet().stream().sorted().map(name -> "2/" + name).toList();

  private static final SynodSerializer SERIALIZER = new SynodSerializer();
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  /** Room for buffers and stack traces. */
  private static final long FIXED_BYTES = 256 << 10;

  private static final long BYTES_PER_BYTE = 256;

  private WireFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) throws IOException {
    if (input.length > 0) {
      String manifest = MANIFESTS.get(Byte.toUnsignedInt(input[0]) % MANIFESTS.size());
      decodes(manifest, Arrays.copyOfRange(input, 1, input.length));
    }
  }

  static boolean decodes(String manifest, byte[] bytes) throws IOException {
    // The first reading may load classes, so the second is the one that is measured.
    Optional<Object> fromBuffer = read(manifest, bytes, true);
    long before = THREADS.getCurrentThreadAllocatedBytes();
    Optional<Object> value = read(manifest, bytes, false);
    long allocated = THREADS.getCurrentThreadAllocatedBytes() - before;
    if (allocated > FIXED_BYTES + BYTES_PER_BYTE * bytes.length) {
      throw new AssertionError(bytes.length + " bytes made the decoder allocate " + allocated);
    }
    if (!value.equals(fromBuffer)) {
      throw new AssertionError("An array and a buffer read differently");
    }
    if (value.isPresent()) {
      use(manifest, value.get());
    }
    return value.isPresent();
  }

  private static void use(String manifest, Object value) throws IOException {
    if (!SERIALIZER.fromBinary(SERIALIZER.toBinary(value), manifest).equals(value)) {
      throw new AssertionError("What was read does not survive being written: " + value);
    }
    if (value instanceof Envelope envelope && envelope.message() instanceof Submit submit) {
      Batch batch = submit.batch();
      // As the log and the replica read it, where an exception would stop the group.
      boolean opens = !batch.holdsQueries() && batch.opensSession();
      Objects.requireNonNull(opens ? batch.limits() : batch.count());
    }
  }

  private static Optional<Object> read(String manifest, byte[] bytes, boolean buffered) {
    try {
      return Optional.of(
          buffered
              ? SERIALIZER.fromBinary(ByteBuffer.wrap(bytes), manifest)
              : SERIALIZER.fromBinary(bytes, manifest));
    } catch (NotSerializableException refusal) {
      return Optional.empty();
    }
  }
}
