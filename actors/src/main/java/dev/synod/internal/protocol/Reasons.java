package dev.synod.internal.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

/** The text of a failure, which may quote a user's exception. */
public final class Reasons {
  private static final int MAX_LENGTH = 1000;

  private Reasons() {}

  /** An exception's {@code toString} is its author's code, and may throw or run to any length. */
  public static String describe(Throwable failure) {
    try {
      return portable(failure.toString());
    } catch (Throwable e) {
      return failure.getClass().getName() + " (its message threw " + e.getClass().getName() + ")";
    }
  }

  /** Half of a surrogate pair, which the cut may leave, could be neither sent nor snapshotted. */
  public static String portable(String reason) {
    String cut = reason.substring(0, Math.min(reason.length(), MAX_LENGTH));
    return new String(cut.getBytes(UTF_8), UTF_8);
  }
}
