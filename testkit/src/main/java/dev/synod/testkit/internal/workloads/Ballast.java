package dev.synod.testkit.internal.workloads;

import dev.synod.machine.Applied;
import dev.synod.machine.StateMachine;

/**
 * A machine for sheer bytes. The command "+N" adds N to its state, and any other changes nothing.
 */
public final class Ballast implements StateMachine<String, String, Integer> {
  @Override
  public String emptyState() {
    return "";
  }

  @Override
  public Applied<String, Integer> apply(String state, String command) {
    String next =
        command.startsWith("+") ? state + "x".repeat(Integer.parseInt(command.strip())) : state;
    return Applied.of(next, next.length());
  }

  @Override
  public Integer query(String state, String query) {
    return state.length();
  }
}
