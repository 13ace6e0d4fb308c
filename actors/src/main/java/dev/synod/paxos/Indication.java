package dev.synod.paxos;

/** What leader-driven consensus tells the layer above. */
public sealed interface Indication {
  /** A majority has durably accepted this value, so the slot can never hold another. */
  record Chosen(long slot, Value value) implements Indication {}

  /**
   * ⟨ luc, Decide ⟩: the decision is in this process's stable storage. Raised again on recovery.
   */
  record Decide(long slot, Value value) implements Indication {}

  /** This process has entered another epoch. */
  record NewLeader(Epoch epoch) implements Indication {}

  /** All stored decisions have been raised again, except those up to {@code floor}. */
  record Recovered(long floor) implements Indication {}
}
