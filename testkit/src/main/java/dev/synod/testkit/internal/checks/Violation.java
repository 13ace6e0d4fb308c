package dev.synod.testkit.internal.checks;

import org.jspecify.annotations.Nullable;

/** A property that did not hold. */
public final class Violation extends RuntimeException {
  private static final long serialVersionUID = 1;

  public Violation(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
