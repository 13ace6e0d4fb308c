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

  /** Applies one command. An exception fails that call alone. */
  Applied<S, R> apply(S state, C command);

  /** Answers a query, and changes nothing. */
  default R query(S state, C query) {
    throw new UnsupportedOperationException(getClass().getName() + " does not implement query");
  }
}
