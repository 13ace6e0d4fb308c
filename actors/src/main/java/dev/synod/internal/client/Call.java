package dev.synod.internal.client;

import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Command;
import dev.synod.internal.protocol.Outcome;
import dev.synod.internal.protocol.Reasons;
import dev.synod.machine.MachineException;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.OutcomeUnknownException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One {@code ask} or {@code query}, from its admission until its future is complete. */
final class Call {
  final CompletableFuture<Object> future = new CompletableFuture<>();
  final Command command;
  final int weight;
  final long deadline;
  long settledAtLook;

  /** What the call holds of the node's memory until it is complete. */
  ReplyCredit.@Nullable Claim claim;

  long undeliveredBytes;
  private @Nullable Outcome outcome;

  Call(Command command, long deadline) {
    this.command = command;
    this.deadline = deadline;
    weight = command.weight();
  }

  Call settle(Outcome result) {
    outcome = result;
    return this;
  }

  long replyBytes() {
    return outcome == null ? 0 : outcome.footprint();
  }

  /** Runs the user's deserializer and callbacks, so it belongs on a callback thread. */
  void complete(Codec codec, boolean query) {
    if (outcome instanceof Outcome.Returned returned) {
      future.complete(returned.reply());
    } else if (outcome instanceof Outcome.Serialized serialized) {
      try {
        future.complete(codec.decode(serialized.reply()));
      } catch (RuntimeException | Error e) {
        var lost = Outcome.Failed.withoutReply(query, "is unreadable. " + Reasons.describe(e));
        future.completeExceptionally(
            query
                ? new NotAppliedException(lost.reason(), e)
                : new OutcomeUnknownException(lost.reason(), e));
      }
    } else if (outcome instanceof Outcome.Thrown thrown) {
      future.completeExceptionally(new MachineException(thrown.reason(), thrown.cause()));
    } else if (outcome instanceof Outcome.Failed failed) {
      future.completeExceptionally(
          switch (failed.kind()) {
            case MACHINE -> new MachineException(failed.reason(), null);
            case NOT_APPLIED -> new NotAppliedException(failed.reason());
            case UNKNOWN -> new OutcomeUnknownException(failed.reason());
          });
    }
  }
}
