package dev.synod.machine;

import org.jspecify.annotations.Nullable;

/**
 * The command may have been applied, or may be applied later. Retry it only if it is idempotent or
 * has a {@link RequestId}.
 */
public final class OutcomeUnknownException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public OutcomeUnknownException(String message) {
    this(message, null);
  }

  public OutcomeUnknownException(String message, @Nullable Throwable cause) {
    super(message, cause, true, false);
  }
}
