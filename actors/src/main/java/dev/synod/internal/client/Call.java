package dev.synod.internal.client;

import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Command;
import dev.synod.internal.protocol.Outcome;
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

  /** Runs the user's deserializer and callbacks, so it belongs on a callback thread. */
  void complete(Codec codec) {
    if (outcome instanceof Outcome.Returned returned) {
      future.complete(returned.reply());
    } else if (outcome instanceof Outcome.Serialized serialized) {
      try {
        future.complete(codec.decode(serialized.reply()));
      } catch (Codec.Failure e) {
        future.completeExceptionally(
            new OutcomeUnknownException(
                "Applied, but the reply is unreadable. " + e.getMessage(), e));
      }
    } else if (outcome instanceof Outcome.Thrown thrown) {
      future.completeExceptionally(new MachineException(thrown.cause().toString(), thrown.cause()));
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
