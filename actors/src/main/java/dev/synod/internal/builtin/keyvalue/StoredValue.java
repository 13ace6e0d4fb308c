package dev.synod.internal.builtin.keyvalue;

import org.apache.pekko.util.ByteString;

/** A value as the caller's serializer wrote it. Voters never look inside. */
public record StoredValue(int serializer, String manifest, ByteString bytes) {
  public int size() {
    return bytes.size() + manifest.length();
  }

  @Override
  public String toString() {
    return "%s(%d bytes)".formatted(manifest, bytes.size());
  }
}
