package dev.synod.internal.builtin.keyvalue;

import java.util.Optional;

/** Which strings are keys. Each check returns what is wrong, if anything is. */
public final class Keys {
  public static final int MAX_BYTES = 1024;

  private Keys() {}

  public static Optional<String> problemWithKey(String key) {
    return key.isEmpty() ? Optional.of("A key must not be empty") : problemWith("A key", key);
  }

  public static Optional<String> problemWithPrefix(String prefix) {
    return problemWith("A prefix", prefix);
  }

  private static Optional<String> problemWith(String what, String text) {
    for (int at = 0; at < text.length(); at++) {
      char unit = text.charAt(at);
      if (Character.isHighSurrogate(unit)
          && Character.isSupplementaryCodePoint(text.codePointAt(at))) {
        at++;
      } else if (Character.isSurrogate(unit)) {
        // UTF-8 cannot hold it, so two different keys would be stored as one.
        return Optional.of(
            "%s must be valid Unicode, but has half a surrogate pair at index %d"
                .formatted(what, at));
      }
    }
    int bytes = utf8Length(text);
    return bytes > MAX_BYTES
        ? Optional.of("%s takes up to %d bytes of UTF-8, not %d".formatted(what, MAX_BYTES, bytes))
        : Optional.empty();
  }

  private static int utf8Length(String text) {
    int bytes = text.length();
    for (int at = 0; at < text.length(); at++) {
      char unit = text.charAt(at);
      if (unit >= 0x80) {
        bytes += unit < 0x800 || Character.isSurrogate(unit) ? 1 : 2;
      }
    }
    return bytes;
  }
}
