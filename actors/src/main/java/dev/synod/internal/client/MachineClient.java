package dev.synod.internal.client;

import dev.synod.internal.Encoded;
import dev.synod.internal.events.FeedHost;
import dev.synod.internal.events.MachineEvents;
import dev.synod.internal.protocol.Answer;
import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Command;
import dev.synod.internal.protocol.OffsetQuery;
import dev.synod.internal.protocol.Payload;
import dev.synod.machine.AtOffset;
import dev.synod.machine.Emitted;
import dev.synod.machine.MachineDeletedException;
import dev.synod.machine.MachineRef;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.RequestId;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.apache.pekko.NotUsed;
import org.apache.pekko.stream.javadsl.Source;
import org.jspecify.annotations.Nullable;

/** The {@link MachineRef} of one machine on one node. It refuses what could never succeed. */
public final class MachineClient<C, R> implements MachineRef<C, R> {
  /** Far enough to mean "never", and near enough for arithmetic on nanoseconds. */
  private static final Duration MAX_TIMEOUT = Duration.ofDays(3650);

  private final CallContext context;
  private final Replicas replicas;
  private final Supplier<Optional<String>> leader;
  private final CallPipeline commands;
  private final CallPipeline queries;
  private final MachineEvents events;

  public MachineClient(
      String group,
      CallContext context,
      Replicas replicas,
      Supplier<Optional<String>> leader,
      FeedHost feedHost) {
    this.context = context;
    this.replicas = replicas;
    this.leader = leader;
    commands = new CallPipeline(group, false, context, replicas, leader);
    queries = new CallPipeline(group, true, context, replicas, leader);
    events =
        new MachineEvents(
            group, feedHost, context.tuning(), context.codec(), context.memory().events);
  }

  /** The time on {@code clock} at which a call that starts now has run out. */
  public static long deadline(LongSupplier clock, Duration timeout) {
    if (timeout.isNegative() || timeout.isZero()) {
      throw new NotAppliedException("The timeout must be above zero, not " + timeout);
    }
    return clock.getAsLong()
        + (timeout.compareTo(MAX_TIMEOUT) < 0 ? timeout : MAX_TIMEOUT).toNanos();
  }

  @Override
  public CompletionStage<R> ask(C command, Duration timeout) {
    return call(commands, command, null, timeout);
  }

  @Override
  public CompletionStage<R> ask(RequestId id, C command, Duration timeout) {
    return call(commands, command, id.value(), timeout);
  }

  @Override
  public CompletionStage<R> query(C query, Duration timeout) {
    return call(queries, query, null, timeout);
  }

  @Override
  public CompletionStage<AtOffset<R>> queryAtOffset(C query, Duration timeout) {
    try {
      return askOffset(Optional.of(encode(query)), timeout, this::readReply);
    } catch (NotAppliedException refused) {
      return CompletableFuture.failedFuture(refused);
    }
  }

  @Override
  public CompletionStage<Long> lastOffset(Duration timeout) {
    return askOffset(Optional.empty(), timeout, OffsetQuery.Reply::offset);
  }

  @Override
  public CompletionStage<Long> generation(Duration timeout) {
    return askOffset(Optional.empty(), timeout, answered -> replicas.generation());
  }

  /** It fails with the same exceptions as a query, where {@code thenApply} would wrap them. */
  private <T> CompletionStage<T> askOffset(
      Optional<Payload> query, Duration timeout, Function<OffsetQuery.Reply, T> read) {
    var result = new CompletableFuture<T>();
    this.<OffsetQuery.Reply>call(queries, new OffsetQuery(query), null, timeout)
        .whenComplete(
            (reply, failure) -> {
              if (failure != null) {
                result.completeExceptionally(failure);
                return;
              }
              try {
                result.complete(read.apply(reply));
              } catch (Codec.Failure e) {
                result.completeExceptionally(
                    new NotAppliedException(
                        "The query's reply cannot be read. " + e.getMessage(), e));
              }
            });
    return result;
  }

  @SuppressWarnings("unchecked") // The machine of this name replies with an R.
  private AtOffset<R> readReply(OffsetQuery.Reply reply) {
    return new AtOffset<>((R) context.codec().decode(reply.reply().orElseThrow()), reply.offset());
  }

  @Override
  public <E> Source<Emitted<E>, NotUsed> events(Class<E> type, long afterOffset) {
    return events.source(type, afterOffset);
  }

  public MachineEvents events() {
    return events;
  }

  @Override
  public Optional<String> leader() {
    return leader.get();
  }

  public void deliver(Answer answer) {
    commands.deliver(answer);
    queries.deliver(answer);
  }

  /** Repeats whatever is unanswered now, without waiting for a timeout. */
  public void leaderChanged() {
    commands.tell(new Caller.LeaderChanged());
    queries.tell(new Caller.LeaderChanged());
    events.changed();
  }

  public int pendingCalls() {
    return commands.size() + queries.size();
  }

  public void close(String reason) {
    commands.close(reason);
    queries.close(reason);
    events.close(() -> new IllegalStateException(reason));
  }

  @SuppressWarnings("unchecked") // The machine of this name replies with an R.
  private <T> CompletionStage<T> call(
      CallPipeline lane, Object request, @Nullable String id, Duration timeout) {
    try {
      long deadline = deadline(context.clock(), timeout);
      Optional<String> refusal = replicas.refusal();
      if (refusal.isPresent()) {
        throw replicas.isDeleted()
            ? new MachineDeletedException(refusal.get())
            : new NotAppliedException(refusal.get());
      }
      var call = new Call(new Command(encode(request), id), deadline);
      lane.add(call);
      return (CompletionStage<T>) call.future;
    } catch (NotAppliedException refused) {
      return CompletableFuture.failedFuture(refused);
    }
  }

  private Payload encode(Object request) {
    Payload payload;
    try {
      payload = context.codec().encodeReadable(Objects.requireNonNull(request, "command"));
    } catch (Codec.Failure e) {
      throw new NotAppliedException(String.valueOf(e.getMessage()), e);
    }
    int size = payload.bytes().size() + payload.manifest().length();
    if (size > context.tuning().maxCommandBytes()) {
      throw new NotAppliedException(
          "The %s takes %d bytes, over the limit of %d (synod.max-command-size)"
              .formatted(
                  request instanceof Encoded ? "call" : request.getClass().getTypeName(),
                  size,
                  context.tuning().maxCommandBytes()));
    }
    return payload;
  }
}
