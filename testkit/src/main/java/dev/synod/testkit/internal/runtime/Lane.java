package dev.synod.testkit.internal.runtime;

import java.util.Locale;

/** A thread of a simulated process. A lane runs its tasks in order; lanes interleave at random. */
public enum Lane {
  /** The consensus layers and the journal. Pausing it alone is how a hung disk looks. */
  PROTOCOL,
  DETECTOR,
  MACHINES,
  SNAPSHOTS,
  CALLBACKS,
  /** Actors that were spawned without a dispatcher. */
  DEFAULT,
  /** Stands for the scheduler's thread. */
  TIMERS,
  /** Stands for the thread that receives from the network. */
  INBOUND;

  private final String dispatcherId = "synod-lane-" + name().toLowerCase(Locale.ROOT);

  /** The same for all processes: an actor runs in the process whose root it descends from. */
  public String dispatcherId() {
    return dispatcherId;
  }
}
