package dev.synod.paxos;

import java.util.List;

/** How a process learns the decisions that it missed. These hold in every epoch. */
public sealed interface CatchUpMessage extends LoggedEpochConsensus.Input, Message {
  /**
   * The sender knows every decision up to this slot, and may be unsure whether the receiver does.
   */
  record Progress(ProcessId sender, long decided, boolean unsure) implements CatchUpMessage {}

  /** Asks for the decisions above a slot. */
  record Ask(ProcessId sender, long after) implements CatchUpMessage {}

  /** The decided values of the slots that follow {@code after}, and the sender's progress. */
  record Learn(ProcessId sender, long after, List<Value> values, long decided)
      implements CatchUpMessage {}

  /** The sender keeps the slots up to {@code floor} only as a machine snapshot. */
  record Forgotten(ProcessId sender, long floor) implements CatchUpMessage {}
}
