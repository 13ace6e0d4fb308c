package dev.synod.internal.client;

import dev.synod.internal.Tuning;
import dev.synod.internal.protocol.Codec;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.apache.pekko.actor.typed.Behavior;

/**
 * What the callers of one node share.
 *
 * @param clock monotonic nanoseconds
 * @param callbacks where users' futures are completed
 * @param pause blocks a callback thread for about a tenth of a millisecond
 * @param dispatcher where batches are built and sent
 * @param spawn starts an actor that lives as long as the node, away from any thread that may block
 */
public record CallContext(
    Tuning tuning,
    Codec codec,
    LongSupplier clock,
    LongSupplier random,
    Executor callbacks,
    Runnable pause,
    String dispatcher,
    Consumer<Behavior<?>> spawn,
    CallMemory memory) {

  public CallContext(
      Tuning tuning,
      Codec codec,
      LongSupplier clock,
      LongSupplier random,
      Executor callbacks,
      Runnable pause,
      String dispatcher,
      Consumer<Behavior<?>> spawn) {
    this(
        tuning,
        codec,
        clock,
        random,
        callbacks,
        pause,
        dispatcher,
        spawn,
        new CallMemory(tuning, clock));
  }
}
