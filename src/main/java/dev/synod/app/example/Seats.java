package dev.synod.app.example;

import dev.synod.machine.Applied;
import dev.synod.machine.StateMachine;
import java.util.List;
import java.util.stream.Stream;

/** Gives each customer the next free seat, until the hall is full. */
public final class Seats implements StateMachine<Seats.Hall, Seats.Command, Seats.Reply> {
  public static final int CAPACITY = 500;

  /** Marks what Jackson serializes. */
  public interface Json {}

  public sealed interface Command extends Json {}

  public record Reserve(String customer) implements Command {}

  public record ShowHall() implements Command {}

  public sealed interface Reply extends Json {}

  public record Reserved(int seat) implements Reply {}

  public record SoldOut() implements Reply {}

  /** The state, and the reply to {@link ShowHall}. Seat 1 belongs to the first customer. */
  public record Hall(List<String> customers) implements Reply {}

  @Override
  public Hall emptyState() {
    return new Hall(List.of());
  }

  @Override
  public Applied<Hall, Reply> apply(Hall hall, Command command) {
    if (!(command instanceof Reserve reserve)) {
      return Applied.of(hall, query(hall, command));
    }
    if (hall.customers().size() == CAPACITY) {
      return Applied.of(hall, new SoldOut());
    }
    var seated = Stream.concat(hall.customers().stream(), Stream.of(reserve.customer())).toList();
    return Applied.of(new Hall(seated), new Reserved(seated.size()));
  }

  @Override
  public Reply query(Hall hall, Command query) {
    if (query instanceof ShowHall) {
      return hall;
    }
    throw new IllegalArgumentException(query + " is not a query");
  }
}
