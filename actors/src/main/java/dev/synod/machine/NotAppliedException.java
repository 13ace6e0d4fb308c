package dev.synod.machine;

import org.jspecify.annotations.Nullable;

/** This call has had no effect and never will have. It is safe to try again. */
public sealed class NotAppliedException extends RuntimeException permits MachineDeletedException {
  private static final long serialVersionUID = 1;

  public NotAppliedException(String message) {
    this(message, null);
  }

  public NotAppliedException(String message, @Nullable Throwable cause) {
    // No stack trace: refusing excess load must cost less than serving it.
    super(message, cause, true, false);
  }
}
