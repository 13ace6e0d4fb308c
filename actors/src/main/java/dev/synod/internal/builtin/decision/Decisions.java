package dev.synod.internal.builtin.decision;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.synod.internal.builtin.decision.DecisionMachine.Decided;
import dev.synod.internal.builtin.decision.DecisionMachine.Proposal;
import dev.synod.internal.client.CallContext;
import dev.synod.internal.client.MachineClient;
import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Payload;
import dev.synod.internal.replica.HostedMachine;
import dev.synod.machine.Applied;
import dev.synod.machine.MachineRef;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.OutcomeUnknownException;
import dev.synod.machine.StateMachine;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.apache.pekko.Done;

/** One node's {@code decide} and {@code decision}. Thread-safe. */
public final class Decisions {
  private final CallContext context;
  private final MachineRef<Proposal, Payload> machine;
  private final BooleanSupplier keepsRecord;
  private final CompletableFuture<Done> recovered = new CompletableFuture<>();

  /** An immutable view of this node's replica, which alone publishes it. */
  private volatile Map<String, Payload> record = Map.of();

  /** {@code keepsRecord} says whether this node now runs a replica of the machine. */
  public Decisions(
      CallContext context, MachineRef<Proposal, Payload> machine, BooleanSupplier keepsRecord) {
    this.context = context;
    this.machine = machine;
    this.keepsRecord = keepsRecord;
  }

  /** The machine to run on this node, which keeps the record up to date. */
  public HostedMachine<?, ?, ?> replica() {
    return new HostedMachine<>(new PublishingMachine(), this::recover);
  }

  /** An observer hears after the reply, and a caller that missed its decision proposes again. */
  private final class PublishingMachine implements StateMachine<Decided, Proposal, Payload> {
    private final DecisionMachine decisions = new DecisionMachine();

    @Override
    public Decided emptyState() {
      return decisions.emptyState();
    }

    @Override
    public Applied<Decided, Payload> apply(Decided decided, Proposal proposal) {
      Applied<Decided, Payload> applied = decisions.apply(decided, proposal);
      // A replica that restarts replays what was published already.
      if (applied.state().values().size() > record.size()) {
        record = applied.state().values();
      }
      return applied;
    }
  }

  private void recover(Decided decided) {
    record = decided.values();
    recovered.complete(Done.done());
  }

  /** This node has recovered, and has no log of decisions. */
  public void recoverNothing() {
    recovered.complete(Done.done());
  }

  /** This node will never recover its record. */
  public void close(String reason) {
    recovered.completeExceptionally(new IllegalStateException(reason));
  }

  public <T> CompletionStage<T> decide(Class<T> type, String name, T value, Duration timeout) {
    try {
      long deadline = MachineClient.deadline(context.clock(), timeout);
      if (!UTF_8.newEncoder().canEncode(name)) {
        throw new NotAppliedException(
            "A decision's name must be valid Unicode, but this one has an unpaired surrogate");
      }
      var proposal = new Proposal(name, context.codec().encodeReadable(value));
      var winner = new CompletableFuture<T>();
      propose(type, proposal, deadline, false, winner);
      return winner;
    } catch (NotAppliedException e) {
      return CompletableFuture.failedFuture(e);
    } catch (Codec.Failure e) {
      return CompletableFuture.failedFuture(
          new NotAppliedException(String.valueOf(e.getMessage()), e));
    }
  }

  /** Proposing again is harmless, so it goes on until this node's own record has the decision. */
  private <T> void propose(
      Class<T> type, Proposal proposal, long deadline, boolean sent, CompletableFuture<T> winner) {
    Payload known = record.get(proposal.name());
    long left = deadline - context.clock().getAsLong();
    if (known != null) {
      complete(winner, () -> decode(type, proposal.name(), known, OutcomeUnknownException::new));
      return;
    }
    machine
        .ask(proposal, Duration.ofNanos(Math.max(left, 1)))
        .whenComplete(
            (value, failure) -> {
              boolean hasTime = deadline - context.clock().getAsLong() > 0;
              if (value != null && !keepsRecord.getAsBoolean()) {
                complete(
                    winner,
                    () -> decode(type, proposal.name(), value, OutcomeUnknownException::new));
              } else if (record.containsKey(proposal.name())
                  || (hasTime && (value != null || failure instanceof OutcomeUnknownException))) {
                propose(type, proposal, deadline, true, winner);
              } else if (value != null) {
                winner.completeExceptionally(
                    new OutcomeUnknownException(
                        "It is decided, but this voter could not record it in time"));
              } else if (sent && failure instanceof NotAppliedException) {
                winner.completeExceptionally(
                    new OutcomeUnknownException(String.valueOf(failure.getMessage())));
              } else {
                winner.completeExceptionally(failure);
              }
            });
  }

  public <T> CompletionStage<Optional<T>> decision(Class<T> type, String name) {
    return recovered.thenApplyAsync(
        done ->
            Optional.ofNullable(record.get(name))
                .map(value -> decode(type, name, value, NotAppliedException::new)),
        context.callbacks());
  }

  private <T> T decode(
      Class<T> type,
      String name,
      Payload payload,
      BiFunction<String, Throwable, RuntimeException> unreadable) {
    Object value;
    try {
      value = context.codec().decode(payload);
    } catch (Codec.Failure e) {
      throw unreadable.apply(
          "\"%s\" is decided, but this node cannot read the value. %s"
              .formatted(name, e.getMessage()),
          e);
    }
    if (!type.isInstance(value)) {
      throw new ClassCastException(
          "\"%s\" was decided as a %s, not a %s"
              .formatted(name, value.getClass().getName(), type.getName()));
    }
    return type.cast(value);
  }

  private static <T> void complete(CompletableFuture<T> future, Supplier<T> value) {
    try {
      future.complete(value.get());
    } catch (RuntimeException e) {
      future.completeExceptionally(e);
    }
  }
}
