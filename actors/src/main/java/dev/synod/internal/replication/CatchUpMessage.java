package dev.synod.internal.replication;

import dev.synod.paxos.Message;
import dev.synod.paxos.ProcessId;

/** How a process gets the decisions that it missed. They come in a {@code Learn}. */
public sealed interface CatchUpMessage extends CatchUp.Input, Message {
  /**
   * The sender has every decision up to this slot, and may be unsure whether the receiver does.
   *
   * @param hash that of its {@link RunningHash} at the slot, or 0
   */
  record Progress(ProcessId sender, long decided, boolean unsure, long hash)
      implements CatchUpMessage {}

  record AskDecided(ProcessId sender, long after) implements CatchUpMessage {}

  /** Asks for a later page than the one that follows {@code after}: that many are on their way. */
  record AskAhead(ProcessId sender, long after, int pages) implements CatchUpMessage {}

  /** The sender keeps the slots up to {@code floor} only as a machine snapshot. */
  record Forgotten(ProcessId sender, long floor, RunningHash history) implements CatchUpMessage {}

  /**
   * While the sender is far behind, what a leader pushes to it only competes with what it asks for.
   */
  record Behind(ProcessId sender, boolean far) implements CatchUpMessage {}
}
