package dev.synod.benchmarks.node;

import java.util.concurrent.CompletionStage;

/** The call that a load repeats, with a random payload each time. */
public interface Operation {
  CompletionStage<?> call(byte[] payload);
}
