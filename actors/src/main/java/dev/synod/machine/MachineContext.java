package dev.synod.machine;

/**
 * What all replicas agree on, beside the state, when they apply a command.
 *
 * @param <C> the machine's commands
 */
public interface MachineContext<C> {
  /**
   * The version in force at this command. It is below {@link StateMachine#version} until every
   * voter that runs the machine has the new code, and for the commands from before that which are
   * replayed. The machine must then act exactly as the old code did.
   */
  int version();
}
