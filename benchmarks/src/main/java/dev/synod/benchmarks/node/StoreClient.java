package dev.synod.benchmarks.node;

import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;

/** A key-value store, as the benchmark drives it from a client's process. */
public interface StoreClient {
  CompletionStage<?> put(String key, byte[] value);

  /** A linearizable read of a key that must be there. */
  CompletionStage<byte[]> get(String key);

  /** Tells of each put of this key from now on, until the result is closed. */
  AutoCloseable watch(String key, Consumer<byte[]> values);

  /** How many puts the store has applied. */
  long puts();
}
