package dev.synod.internal.audit;

/** A command's place in the log. It counts the commands of the slot that reach the machine. */
public record Position(long slot, int command) implements Comparable<Position> {
  @Override
  public int compareTo(Position other) {
    return slot != other.slot
        ? Long.compare(slot, other.slot)
        : Integer.compare(command, other.command);
  }

  public boolean isBefore(Position other) {
    return compareTo(other) < 0;
  }
}
