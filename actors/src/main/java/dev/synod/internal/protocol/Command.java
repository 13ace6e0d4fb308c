package dev.synod.internal.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.jspecify.annotations.Nullable;

/** One command or query in a {@link Batch}. */
public record Command(Payload payload, @Nullable String requestId) {
  /** At least what this takes in a batch. */
  public int weight() {
    return payload.weight() + idBytes();
  }

  int idBytes() {
    return requestId == null ? 0 : 1 + requestId.getBytes(UTF_8).length;
  }
}
