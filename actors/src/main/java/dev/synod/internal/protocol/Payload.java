package dev.synod.internal.protocol;

import dev.synod.internal.Encoded;
import org.apache.pekko.util.ByteString;

/** A value as the host's Pekko serialization wrote it. */
public record Payload(int serializer, String manifest, ByteString bytes) implements Encoded {
  /** At least what this takes in a message. */
  public int weight() {
    return bytes.size() + 3 * manifest.length() + 16;
  }

  @Override
  public String toString() {
    return "%s(%d bytes)".formatted(manifest, bytes.size());
  }
}
