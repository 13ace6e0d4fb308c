package dev.synod.testkit;

import org.jspecify.annotations.Nullable;

/** A property that did not hold. */
final class Violation extends RuntimeException {
  private static final long serialVersionUID = 1;

  Violation(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
