package dev.synod.internal.replica;

import dev.synod.internal.Encoded;
import dev.synod.internal.Tuning;
import dev.synod.internal.client.CallContext;
import dev.synod.internal.events.EventBuffer;
import dev.synod.internal.protocol.Answer;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Codec;
import dev.synod.internal.timers.Alarm;
import dev.synod.paxos.ProcessId;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * What a replica needs of its node.
 *
 * @param calls what the node's callers and replicas share: limits, codec, clock and randomness
 * @param answers sends an answer to a caller's address
 * @param append offers a batch of the replica's own to the log, once. It may be lost.
 * @param events this replica's own, where readers find what it emits
 */
public record ReplicaHost(
    String group,
    ProcessId self,
    CallContext calls,
    BiConsumer<String, Answer> answers,
    Consumer<Batch> append,
    Gauges gauges,
    EventBuffer events,
    Alarm.Host alarm) {
  /** Where a replica shows its condition. */
  public interface Gauges {
    void applied(long slot);

    /** Why it cannot snapshot. */
    void problem(Optional<String> problem);

    /** It has stopped for good. */
    default void stopped(String reason) {
      problem(Optional.of("The replica has stopped. " + reason));
    }

    /** How any thread asks for the state that was kept as evidence. It may get no answer. */
    default void evidence(Consumer<CompletableFuture<Optional<Object>>> reader) {}

    /** Whether the user's code has the thread. */
    default void running(boolean usersCode) {}
  }

  /** Offers the record to the log as a control batch, once. */
  void appendControl(Encoded record) {
    append.accept(Batch.control(codec().encode(record)));
  }

  ReplicaHost answeringOnlyIf(BooleanSupplier allowed) {
    BiConsumer<String, Answer> guarded =
        (replyTo, answer) -> {
          if (allowed.getAsBoolean()) {
            answers.accept(replyTo, answer);
          }
        };
    return new ReplicaHost(group, self, calls, guarded, append, gauges, events, alarm);
  }

  Tuning tuning() {
    return calls.tuning();
  }

  Codec codec() {
    return calls.codec();
  }
}
