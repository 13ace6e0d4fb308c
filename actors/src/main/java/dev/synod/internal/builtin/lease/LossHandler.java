package dev.synod.internal.builtin.lease;

import java.util.concurrent.CompletionStage;

/** Is told once that a lease is lost, on a thread that may block. */
@FunctionalInterface
public interface LossHandler {

  /** Completes once the holder has stopped. A node that leaves frees the lease only then. */
  CompletionStage<?> stop(String reason);
}
