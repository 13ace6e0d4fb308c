package dev.synod.internal.builtin.decision;

import dev.synod.internal.Encoded;
import dev.synod.internal.PersistentMap;
import dev.synod.internal.protocol.Payload;
import dev.synod.machine.Applied;
import dev.synod.machine.StateMachine;
import java.util.Map;

/**
 * The first value proposed for a name stays its value. Users' values are never deserialized here.
 */
public final class DecisionMachine
    implements StateMachine<DecisionMachine.Decided, DecisionMachine.Proposal, Payload> {

  public record Proposal(String name, Payload value) implements Encoded {}

  /** Immutable, so any thread may read it. */
  public record Decided(Map<String, Payload> values) implements Encoded {}

  @Override
  public Decided emptyState() {
    return new Decided(Map.of());
  }

  @Override
  public Applied<Decided, Payload> apply(Decided decided, Proposal proposal) {
    Payload earlier = decided.values().get(proposal.name());
    if (earlier != null) {
      return Applied.of(decided, earlier);
    }
    var values = PersistentMap.copyOf(decided.values()).with(proposal.name(), proposal.value());
    return Applied.of(new Decided(values), proposal.value());
  }
}
