package dev.synod.paxos;

import java.util.List;

/** What epoch consensus reports beyond the book's indications. Replication acts on these. */
public sealed interface Notice {
  /** The voters in force: raised on recovery, and once a stop marker is stored as decided. */
  record Configured(Configuration configuration) implements Notice {}

  /** Raised on recovery. This process holds no value above this slot, so it never chose one. */
  record Retrieved(long lastSlot) implements Notice {}

  /** This epoch's instance runs. It tells its broadcast to stop all before it promises another. */
  record Running(long ets) implements Notice {}

  /**
   * The leader has read a majority, and is about to write.
   *
   * @param rewritten what it writes first, in the slots that follow {@code decided}
   */
  record Leading(long ets, Configuration configuration, long decided, List<Value> rewritten)
      implements Notice {
    /** The first slot that is free for a proposal. */
    public long nextSlot() {
      return decided + rewritten.size() + 1;
    }
  }

  /** That peer knows of decisions above {@code after}, which this process lacks. */
  record Missing(ProcessId peer, long after) implements Notice {}

  /** That peer's {@code Learn} is stored, and this process has all decisions up to this slot. */
  record Learned(ProcessId peer, long through) implements Notice {}
}
