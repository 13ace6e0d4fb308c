package dev.synod.app.example;

import dev.synod.app.example.Seats.Json;
import dev.synod.machine.Applied;
import dev.synod.machine.MachineContext;
import dev.synod.machine.StateMachine;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;

/** Holds a seat for a while, and frees it unless it is paid for. */
final class Holds implements StateMachine<Holds.Hall, Holds.Command, Holds.Reply> {
  sealed interface Command extends Json {}

  record Hold(String seat, Duration time) implements Command {}

  record Pay(String seat) implements Command {}

  record Expire(String seat) implements Command {}

  record ShowHall() implements Command {}

  sealed interface Reply extends Json {}

  record Accepted(boolean value) implements Reply {}

  record Hall(Map<String, Instant> takenAt) implements Reply {}

  /** The event. */
  record Changed(String seat, boolean taken) implements Json {}

  @Override
  public Hall emptyState() {
    return new Hall(new HashMap<>());
  }

  @Override
  public Applied<Hall, Reply> apply(Hall hall, Command command, MachineContext<Command> context) {
    Map<String, Instant> taken = hall.takenAt();
    if (command instanceof Hold hold && !taken.containsKey(hold.seat())) {
      context.emit(new Changed(hold.seat(), true));
      context.schedule(hold.seat(), hold.time(), new Expire(hold.seat()));
      taken.put(hold.seat(), context.now());
    } else if (command instanceof Pay pay && taken.containsKey(pay.seat())) {
      context.cancel(pay.seat());
    } else if (command instanceof Expire expire) {
      context.emit(new Changed(expire.seat(), false));
      taken.remove(expire.seat());
    } else {
      return Applied.of(hall, new Accepted(false));
    }
    return Applied.of(hall, new Accepted(true));
  }

  @Override
  public Reply query(Hall hall, Command query) {
    return new Hall(Map.copyOf(hall.takenAt()));
  }
}
