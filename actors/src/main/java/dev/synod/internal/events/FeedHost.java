package dev.synod.internal.events;

import dev.synod.paxos.ProcessId;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import org.apache.pekko.actor.typed.Behavior;

/** What the feed of one machine needs of its node. Any thread may ask. */
public interface FeedHost {
  ProcessId self();

  String address();

  ProcessId leader();

  /** All voters but this node. */
  List<ProcessId> others();

  void send(ProcessId voter, EventMessage message);

  void send(String address, EventMessage message);

  /** Whether this node's replica is known not to be that of a deleted machine of the same name. */
  default boolean isBound() {
    return true;
  }

  /** Whether this node's replica has long been in the user's code. */
  boolean hangs();

  /** Why no call from this node can succeed, if that is so. */
  Optional<String> refusal();

  /** Asks the machine, by a query. */
  CompletionStage<Long> lastOffset();

  /** Monotonic nanoseconds. */
  long now();

  /** Starts an actor on a thread that never blocks. */
  void spawn(Behavior<?> behavior);
}
