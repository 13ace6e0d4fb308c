package dev.synod.app;

import dev.synod.app.example.Seats.Json;
import dev.synod.cluster.Synod;
import dev.synod.machine.Applied;
import dev.synod.machine.MachineRef;
import dev.synod.machine.StateMachine;
import java.util.ArrayList;
import java.util.List;
import org.apache.pekko.actor.typed.ActorSystem;

/** A list of unique tokens. Its final state shows the order of all writes. */
final class Ledger implements StateMachine<Ledger.Tokens, Ledger.Command, Object> {
  record Tokens(List<Integer> tokens) implements Json {}

  sealed interface Command extends Json {}

  /** Replies with the token's position, from 1. */
  record Append(int token) implements Command {}

  record Count() implements Command {}

  record ReadAll() implements Command {}

  static MachineRef<Command, Object> on(ActorSystem<?> system) {
    return Synod.get(system).init("ledger", new Ledger());
  }

  @Override
  public Tokens emptyState() {
    return new Tokens(new ArrayList<>());
  }

  @Override
  public Applied<Tokens, Object> apply(Tokens state, Command command) {
    state.tokens().add(((Append) command).token());
    return Applied.of(state, state.tokens().size());
  }

  @Override
  public Object query(Tokens state, Command query) {
    return query instanceof Count ? state.tokens().size() : new Tokens(List.copyOf(state.tokens()));
  }
}
