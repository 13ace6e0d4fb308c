package dev.synod.machine;

import java.time.Duration;
import java.time.Instant;

/**
 * What all replicas agree on, beside the state, when they apply a command. It may be used only
 * until {@code apply} returns. What it was asked to do is dropped if {@code apply} throws.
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

  /**
   * When the command entered the log, by the voters' clocks. It is the same on every replica and on
   * every replay, and never goes back. Several commands may share one time.
   */
  Instant now();

  /**
   * Gives an event to the readers of {@link MachineRef#events}, under the next offset. It needs a
   * Pekko serializer, and is serialized at once.
   *
   * @throws IllegalArgumentException if the event does not read back, or takes over 1 MiB, or this
   *     command's events and timers take over 8 MiB. So emit before you change a state in place.
   */
  void emit(Object event);

  /** The offset of the machine's latest event, this command's included, or 0 if it has none. */
  long lastOffset();

  /**
   * Has the command applied once, when {@link #now} has advanced by the delay. Its reply is
   * dropped. The timer takes the place of any other with that key.
   *
   * @throws IllegalArgumentException for a command that {@link #emit} would refuse as an event, or
   *     a key of over 4 KiB
   * @throws IllegalStateException if the machine's timers would take over 128 MiB
   */
  void schedule(String key, Duration delay, C command);

  /** The timer with that key, if there is one, will not fire. */
  void cancel(String key);
}
