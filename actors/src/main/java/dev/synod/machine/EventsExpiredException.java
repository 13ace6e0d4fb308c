package dev.synod.machine;

/**
 * The reader's next event is no longer kept. It can start afresh from {@link
 * MachineRef#queryAtOffset}.
 */
public final class EventsExpiredException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final long afterOffset;
  private final long retainedAfter;

  public EventsExpiredException(String machine, long afterOffset, long retainedAfter) {
    super(
        ("The events of \"%s\" that follow offset %d have expired: the voters that answer keep only those after %d."
                + " Start afresh, with queryAtOffset or a store's watch that names no revision. To keep more, raise synod.event-retention and synod.event-memory.")
            .formatted(machine, afterOffset, retainedAfter));
    this.afterOffset = afterOffset;
    this.retainedAfter = retainedAfter;
  }

  /** How far the reader had come. */
  public long afterOffset() {
    return afterOffset;
  }

  /** The lowest offset that a reader could still go on from, when this was thrown. */
  public long retainedAfter() {
    return retainedAfter;
  }
}
