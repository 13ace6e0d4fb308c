package dev.synod.machine;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import org.apache.pekko.NotUsed;
import org.apache.pekko.stream.javadsl.Source;

/**
 * A replicated state machine, as seen from any node. It is safe to share between threads.
 *
 * <p>Every call completes by its timeout: with the reply, or with a {@link NotAppliedException}, an
 * {@link OutcomeUnknownException} or a {@link MachineException}.
 */
public interface MachineRef<C, R> {
  /** Applies the command at most once, after a majority of voters has synced it to disk. */
  CompletionStage<R> ask(C command, Duration timeout);

  /**
   * Like {@link #ask(Object, Duration)}, but a repeat of the same id, from any node, is not applied
   * again and gets the first reply.
   */
  CompletionStage<R> ask(RequestId id, C command, Duration timeout);

  /** Answers from a state that holds every command completed before this call. */
  CompletionStage<R> query(C query, Duration timeout);

  /**
   * Like {@link #query}, and says which events the answer reflects. Pass the offset to {@link
   * #events} to go on from exactly there.
   */
  CompletionStage<AtOffset<R>> queryAtOffset(C query, Duration timeout);

  /** The offset of the last event, counting every command completed before this call, or 0. */
  CompletionStage<Long> lastOffset(Duration timeout);

  /**
   * Tells this machine from every other that has had its name in this cluster. Store it with an
   * offset, since a machine that is created after a deletion uses the same offsets again.
   */
  CompletionStage<Long> generation(Duration timeout);

  /**
   * The machine's events above an offset: in order, once each and without a gap, whatever becomes
   * of the voters. Events of another type are passed over. The stream never completes. It fails
   * with an {@link EventsExpiredException} if its next event is no longer kept, with an {@link
   * IllegalArgumentException} if the machine has not come to that offset, and with an {@link
   * IllegalStateException} if this node stops or cannot read an event. Deletion fails it with a
   * {@link MachineDeletedException}.
   *
   * @param afterOffset that of the last event that the reader has had, or 0 to start at the first
   */
  <E> Source<Emitted<E>, NotUsed> events(Class<E> type, long afterOffset);

  /** The id of the node that leads this machine's group, as far as this node knows. */
  Optional<String> leader();
}
