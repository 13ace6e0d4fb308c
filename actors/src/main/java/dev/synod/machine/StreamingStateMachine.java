package dev.synod.machine;

import java.util.Iterator;
import java.util.Optional;

/**
 * A machine whose state is snapshotted piece by piece. The state then needs no serializer and may
 * be of any size. Each piece needs a Pekko serializer, and should take a few megabytes at most.
 *
 * <p>Adding the pieces of a state, in order, to {@link #emptyState} must give an equal state. Synod
 * checks that for each snapshot, so the heap must hold the state twice. A state that is changed in
 * place needs a new object from each call of {@code emptyState}.
 *
 * <p>A machine may become a streaming one at any time. Its last snapshot is then still read whole,
 * by the serializer that wrote it.
 *
 * @param <S> the state
 * @param <C> commands and queries
 * @param <R> replies
 * @param <P> a piece of the state
 */
public interface StreamingStateMachine<S, C, R, P> extends StateMachine<S, C, R> {
  /**
   * The state's pieces, made as they are asked for. No command is applied while the iterator is in
   * use, so it may walk the state itself. It must not change the state, and may be dropped early.
   */
  Iterator<P> pieces(S state);

  /** Adds the next piece to a state that is being rebuilt, which it may change in place. */
  S addPiece(S state, P piece);

  /**
   * Spares the second state, where all data is in {@code transient} fields and the other fields are
   * checksums of it. To check a snapshot, Synod then adds the pieces to this state, in which {@link
   * #addPiece} is to sum them up and keep nothing. Each call must give a new one.
   */
  default Optional<S> emptyChecksums() {
    return Optional.empty();
  }
}
