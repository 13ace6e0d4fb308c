package dev.synod.benchmarks.node;

import java.util.concurrent.CompletionStage;

/** One member of a replicated log, as the benchmarks drive it in any library. */
public interface Adapter {
  /** Whether this member is the leader and accepts appends. */
  boolean isLeader();

  /** Completes once the payload is synced on a majority and applied here. */
  CompletionStage<?> append(byte[] payload);

  /** How many appended payloads this member has applied; the library's own entries do not count. */
  long appliedCount();

  /** Whether this member has finished the work of starting. */
  default boolean isSettled() {
    return true;
  }
}
