package dev.synod.machine;

/**
 * A deterministic service that Synod replicates. Every replica applies the same commands in the
 * same order, so the outcome may depend on nothing but the state and the command: no clock, no
 * random number, no I/O.
 *
 * <p>States, commands and replies need a Pekko serializer. Commands and replies must be immutable.
 * The state may be changed in place, as long as a command that throws leaves it as it was.
 *
 * @param <S> the state
 * @param <C> commands and queries
 * @param <R> replies
 */
public interface StateMachine<S, C, R> {
  /** The state before the first command. */
  S emptyState();

  /**
   * Applies one command. Whatever it throws fails that call alone. A machine overrides this method
   * or the one with a context.
   */
  default Applied<S, R> apply(S state, C command) {
    throw new UnsupportedOperationException(getClass().getName() + " does not implement apply");
  }

  /** Applies one command, for a machine that needs to know the version in force. */
  default Applied<S, R> apply(S state, C command, MachineContext<C> context) {
    return apply(state, command);
  }

  /** Answers a query, and changes nothing. */
  default R query(S state, C query) {
    throw new UnsupportedOperationException(getClass().getName() + " does not implement query");
  }

  /**
   * The version of this code, from 1 up. Raise it whenever the same commands would lead to another
   * state or reply, and when you rename a field or class of the state.
   */
  default int version() {
    return 1;
  }

  /**
   * Converts the state as this code's {@link #version} takes effect: once, at the same slot on
   * every replica.
   *
   * @param from the version in force until now
   */
  default S upgrade(S state, int from) {
    return state;
  }

  /**
   * What replicas compare to see that they agree. Override it for a state that holds things which
   * may differ, or to compare a checksum that the machine keeps in place of a large state.
   */
  default Object comparable(S state) {
    return state;
  }
}
