package dev.synod.cluster.internal.link;

/**
 * Keeps Synod quiet toward a process that Artery has quarantined. Artery closes its connections to
 * such a process only after a time with no send. If they are dead, then until they close nothing
 * reaches a successor at that address, not even the host's own messages.
 *
 * <p>Only the link's receiver changes the phase, and any thread may ask.
 */
final class Quarantine {
  private enum Phase {
    NONE,
    /** The process has said that it stops. */
    BRIEF,
    LASTING
  }

  private final long closingTicks;
  private final long ticksBetweenProbes;
  private volatile Phase phase = Phase.NONE;
  private volatile boolean probeDue;
  private long ticks;

  /** {@code closingTicks} is enough quiet for Artery to close its connections. */
  Quarantine(long closingTicks, boolean voter) {
    this.closingTicks = closingTicks;
    // A successor greets the voters by itself, but a client must look for it.
    ticksBetweenProbes = voter ? 3 * closingTicks : closingTicks;
  }

  void begin() {
    enter(Phase.LASTING);
  }

  void beginBriefly() {
    enter(Phase.BRIEF);
  }

  /** Artery delivers nothing from a quarantined process, but for what was on its way already. */
  void heard(boolean fromAnotherProcess) {
    if (fromAnotherProcess || ticks > 1) {
      enter(Phase.NONE);
    }
  }

  void tick() {
    ticks++;
    if (phase == Phase.BRIEF && ticks >= closingTicks) {
      enter(Phase.NONE);
    } else if (phase == Phase.LASTING && ticks % ticksBetweenProbes == 0) {
      probeDue = true;
    }
  }

  boolean holdsBack() {
    return phase != Phase.NONE;
  }

  boolean isLasting() {
    return phase == Phase.LASTING;
  }

  /** Whether one message may go and look for a successor. */
  boolean takeProbe() {
    boolean due = probeDue;
    probeDue = false;
    return due;
  }

  private void enter(Phase next) {
    phase = next;
    probeDue = false;
    ticks = 0;
  }
}
