package dev.synod.paxos;

import static dev.synod.internal.Invariant.check;

import dev.synod.paxos.AcceptorEvent.Accepted;
import dev.synod.paxos.AcceptorEvent.Compacted;
import dev.synod.paxos.AcceptorEvent.Entered;

/**
 * All that epoch consensus keeps durably, across epochs.
 *
 * @param configuration the voters of the slots above {@code decided}
 * @param floor the slots up to here have been dropped for a machine snapshot
 * @param decided the book's epochdecision: the slots up to here hold their decided values
 */
public record AcceptorState(
    long events, Configuration configuration, Epoch epoch, long floor, long decided, Slots slots)
    implements StoredState {

  static AcceptorState empty(Configuration configuration) {
    return new AcceptorState(0, configuration, Epoch.INITIAL, 0, 0, Slots.EMPTY);
  }

  AcceptorState after(AcceptorEvent event) {
    if (event instanceof Accepted accepted) {
      return accept(accepted);
    }
    return event instanceof Entered entered ? enter(entered) : compact((Compacted) event);
  }

  private AcceptorState enter(Entered event) {
    check(event.epoch().isAfter(epoch), "a promise is never taken back");
    return next(configuration, event.epoch(), floor, event.decided(), slots);
  }

  private AcceptorState accept(Accepted event) {
    for (AcceptedValue value : event.values()) {
      check(value.slot() > decided, "a decided slot never changes");
    }
    return next(configuration, epoch, floor, event.decided(), slots.with(event.values()));
  }

  private AcceptorState compact(Compacted event) {
    check(event.floor() > floor, "the floor only rises");
    // A restore from a backup names no voters, and leaves the first configuration in place.
    boolean namesVoters = !event.configuration().voters().isEmpty();
    Configuration atFloor =
        event.floor() > decided && namesVoters ? event.configuration() : configuration;
    return next(atFloor, epoch, event.floor(), event.decided(), slots.above(event.floor()));
  }

  /** Moves the watermark, and passes each stop marker on the way. */
  private AcceptorState next(
      Configuration before, Epoch newEpoch, long newFloor, long newDecided, Slots newSlots) {
    Configuration after = before;
    long through = Math.max(decided, newFloor);
    while (through < newDecided) {
      after = after.after(newSlots.valueOf(++through));
    }
    // What the old voters accepted above their stop marker is void.
    Slots kept = after.equals(configuration) ? newSlots : newSlots.through(through);
    return new AcceptorState(events + 1, after, newEpoch, newFloor, through, kept);
  }
}
