package dev.synod.machine;

import org.jspecify.annotations.Nullable;

/**
 * The machine's own {@code apply} or {@code query} threw. The message names that exception, which
 * is also the cause if it was thrown in this JVM.
 */
public final class MachineException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public MachineException(String message, @Nullable Throwable cause) {
    super(message, cause, true, false);
  }
}
