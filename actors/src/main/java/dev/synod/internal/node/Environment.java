package dev.synod.internal.node;

import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Network;
import dev.synod.internal.storage.Plugins;
import dev.synod.internal.storage.Volume;
import dev.synod.paxos.Message;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;
import org.apache.pekko.actor.typed.Behavior;

/**
 * Everything that a node takes from the world, so that a simulator can supply it instead.
 *
 * @param clock monotonic nanoseconds
 * @param wallClock microseconds since 1970, which may be wrong and may jump
 * @param random called from any thread
 * @param callbacks completes users' futures; it must start a thread rather than queue behind one
 * @param pause blocks a callback thread for about a tenth of a millisecond, to let a batch grow
 */
public record Environment(
    LongSupplier clock,
    LongSupplier wallClock,
    LongSupplier random,
    Network network,
    Codec codec,
    Plugins plugins,
    Volume volume,
    Dispatchers dispatchers,
    Executor callbacks,
    Runnable pause,
    Instrumentation instrumentation) {

  /**
   * Dispatcher ids.
   *
   * @param protocol for the layers, which may share a thread with the journal's sync
   * @param control for heartbeats and deadlines, which nothing may block
   * @param machines for the replicas, which run users' code
   */
  public record Dispatchers(String protocol, String control, String machines) {}

  /** Lets a test watch each group. */
  @FunctionalInterface
  public interface Instrumentation {
    Instrumentation NONE = group -> new Tap() {};

    Tap stackStarted(String group);
  }

  /** Sees what the layers of one group do, from one start to the next. */
  public interface Tap {
    default <T> Behavior<T> wrap(Class<T> input, Behavior<T> layer) {
      return layer;
    }

    /** An indication or a notice of consensus. */
    default void raised(Object event) {}

    /** A message to any process, this one included. */
    default void sent(Message message) {}

    default void arrived(Message message) {}
  }
}
