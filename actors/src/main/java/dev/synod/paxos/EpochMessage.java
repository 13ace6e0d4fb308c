package dev.synod.paxos;

import java.util.List;

/** What Algorithm 5.9 sends. Each message names its epoch, and means nothing in any other. */
public sealed interface EpochMessage extends LoggedEpochConsensus.Input, Message {
  long ets();

  /** [READ], for all slots from {@code from} on. */
  record Read(ProcessId sender, long ets, long from) implements EpochMessage {}

  /**
   * [STATE, valts, val], one page of it. It leaves out the slots up to {@code decided}, so it
   * counts only once the leader has learned those.
   *
   * @param from echoes the READ
   * @param more whether another page follows the last value
   */
  record State(
      ProcessId sender, long ets, long from, long decided, List<AcceptedValue> values, boolean more)
      implements EpochMessage {}

  /** [WRITE, v], which carries the latest DECIDED along. */
  record Write(ProcessId sender, long ets, long slot, Value value, long decided)
      implements EpochMessage {}

  /** [ACCEPT], for all the slots of one store. */
  record Accept(ProcessId sender, long ets, List<Long> slots) implements EpochMessage {}

  /** [DECIDED, v], without v: up to this slot, whatever was written in this epoch is decided. */
  record Decided(ProcessId sender, long ets, long through) implements EpochMessage {}
}
