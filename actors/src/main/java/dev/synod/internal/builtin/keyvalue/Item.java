package dev.synod.internal.builtin.keyvalue;

/**
 * A key with the value that it was given at one revision.
 *
 * @param expiresAt in milliseconds since 1970, by the agreed time, or {@link #NEVER}
 */
public record Item(String key, StoredValue value, long revision, long expiresAt) {
  public static final long NEVER = 0;
}
