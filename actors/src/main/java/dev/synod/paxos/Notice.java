package dev.synod.paxos;

/** What epoch consensus reports beyond the book's indications. */
public sealed interface Notice extends Event {
  /** The read phase is over: this process may propose from {@code nextSlot} on. */
  record Leading(long ets, long nextSlot) implements Notice {}

  /** Whatever was chosen before this round was asked for lies at or below {@code slot}. */
  record Confirmed(long round, long slot) implements Notice {}

  /** The slots above {@code after} can be had from that peer only as a snapshot. */
  record Behind(ProcessId peer, long after) implements Notice {}

  /**
   * The configuration in force: raised on recovery, and once a stop marker is stored as decided.
   */
  record Configured(Configuration configuration) implements Notice {}
}
