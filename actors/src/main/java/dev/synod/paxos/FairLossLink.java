package dev.synod.paxos;

/** The book's fll: it may lose, repeat, delay and reorder, and never blocks. */
@FunctionalInterface
public interface FairLossLink {
  /** The recipient may be the sender itself. */
  void send(ProcessId to, Message message);
}
