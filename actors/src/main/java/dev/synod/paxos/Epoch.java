package dev.synod.paxos;

/** The book's (ets, ℓ). */
public record Epoch(long timestamp, ProcessId leader) {
  /** Nobody leads epoch 0: a value accepted at timestamp 0 would tie with no value at all. */
  public static final Epoch INITIAL = new Epoch(0, ProcessId.NOBODY);

  public boolean isAfter(Epoch other) {
    return timestamp > other.timestamp;
  }
}
