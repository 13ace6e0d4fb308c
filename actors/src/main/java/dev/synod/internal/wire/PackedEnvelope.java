package dev.synod.internal.wire;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.SerializerProvider;
import dev.synod.internal.protocol.Envelope;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;

/**
 * An envelope as CBOR, with its long byte strings left out. So a value that goes to several peers
 * is encoded for none of them, and is copied only on its way into and out of a socket.
 *
 * @param cbor has {@code true} in the place of each attachment
 * @param attachments the sender's own byte strings, in the order of their places
 */
public record PackedEnvelope(ByteString cbor, List<ByteString> attachments) {
  public static final int MIN_ATTACHMENT_BYTES = 1024;

  private static final ObjectWriter WRITER = Cbor.MAPPER.writerFor(Envelope.class);
  private static final ObjectReader READER = Cbor.MAPPER.readerFor(Envelope.class);

  private record Packing(List<ByteString> attachments) {}

  private record Unpacking(Iterator<ByteString> attachments) {}

  public static PackedEnvelope of(Envelope envelope) {
    var packing = new Packing(new ArrayList<>());
    try {
      byte[] cbor = WRITER.withAttribute(Packing.class, packing).writeValueAsBytes(envelope);
      return new PackedEnvelope(ByteString.fromArrayUnsafe(cbor), packing.attachments());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public int size() {
    int size = cbor.size();
    for (ByteString attachment : attachments) {
      size += attachment.size();
    }
    return size;
  }

  public Envelope unpack() throws IOException {
    byte[] bytes = cbor.toArrayUnsafe();
    CborValidator.check(ByteBuffer.wrap(bytes));
    ObjectReader reader =
        attachments.isEmpty()
            ? READER
            : READER.withAttribute(Unpacking.class, new Unpacking(attachments.iterator()));
    try {
      return Objects.requireNonNull(reader.readValue(bytes), "it is null");
    } catch (RuntimeException e) {
      throw new IOException(e);
    }
  }

  /**
   * Returns whether the bytes became an attachment, as long ones do while an envelope is packed.
   */
  static boolean attach(ByteString bytes, JsonGenerator out, SerializerProvider provider)
      throws IOException {
    if (bytes.size() >= MIN_ATTACHMENT_BYTES
        && provider.getAttribute(Packing.class) instanceof Packing packing) {
      packing.attachments().add(bytes);
      out.writeBoolean(true);
      return true;
    }
    return false;
  }

  /** The attachment whose place the parser has reached, if it has reached one. */
  static @Nullable ByteString attachmentAt(JsonParser in, DeserializationContext context) {
    return in.hasToken(JsonToken.VALUE_TRUE)
            && context.getAttribute(Unpacking.class) instanceof Unpacking unpacking
        ? unpacking.attachments().next()
        : null;
  }
}
