package dev.synod.machine;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletionStage;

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

  /** The id of the node that leads this machine's group, as far as this node knows. */
  Optional<String> leader();
}
