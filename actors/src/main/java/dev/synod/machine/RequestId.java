package dev.synod.machine;

import static java.nio.charset.StandardCharsets.UTF_8;

/** The caller's name for one request, which makes it safe to retry. */
public record RequestId(String value) {
  private static final int MAX_BYTES = 255;

  public RequestId {
    if (value.isEmpty() || value.getBytes(UTF_8).length > MAX_BYTES) {
      throw new IllegalArgumentException(
          "A request id takes 1 to %d bytes of UTF-8, not %d"
              .formatted(MAX_BYTES, value.getBytes(UTF_8).length));
    }
    // Two different ids with a broken surrogate pair would be stored as the same one.
    if (!value.equals(new String(value.getBytes(UTF_8), UTF_8))) {
      throw new IllegalArgumentException("A request id must be valid Unicode");
    }
  }

  public static RequestId of(String value) {
    return new RequestId(value);
  }
}
