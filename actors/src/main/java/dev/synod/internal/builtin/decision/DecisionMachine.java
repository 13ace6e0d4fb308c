package dev.synod.internal.builtin.decision;

import dev.synod.internal.Encoded;
import dev.synod.internal.protocol.Payload;
import dev.synod.machine.Applied;
import dev.synod.machine.StateMachine;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The first value proposed for a name stays its value. Users' values are never deserialized here.
 */
public final class DecisionMachine
    implements StateMachine<DecisionMachine.Decided, DecisionMachine.Proposal, Payload> {

  public record Proposal(String name, Payload value) implements Encoded {}

  /** Changed in place, and read by other threads. */
  public record Decided(ConcurrentHashMap<String, Payload> values) implements Encoded {}

  @Override
  public Decided emptyState() {
    return new Decided(new ConcurrentHashMap<>());
  }

  @Override
  public Applied<Decided, Payload> apply(Decided decided, Proposal proposal) {
    return Applied.of(
        decided, decided.values().computeIfAbsent(proposal.name(), name -> proposal.value()));
  }
}
