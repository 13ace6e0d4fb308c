package dev.synod.internal.client;

import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Submit;
import dev.synod.paxos.ProcessId;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Where the callers of one machine can send. */
public interface Replicas {
  /** The addresses of the voters, best first. This node's own is {@link Submit#LOCAL}. */
  List<String> candidates();

  /** The candidate that is this process, if it is one. */
  @Nullable String addressOf(ProcessId voter);

  void submit(String address, Batch batch, boolean resent);

  /** Why no call from this node can succeed, if that is so. */
  Optional<String> refusal();

  /** That of the machine, once it has answered a call. */
  default long generation() {
    return 0;
  }

  /** Whether the refusal is that the machine has been deleted. */
  default boolean isDeleted() {
    return false;
  }

  /**
   * What this node knows to be holding calls up, for the message of those that time out. It is a
   * clause such as "no leader is known". Any thread may ask, while it holds a lock.
   */
  default Optional<String> obstacle() {
    return Optional.empty();
  }
}
