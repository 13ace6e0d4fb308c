package dev.synod.internal.builtin.lease;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.synod.internal.builtin.lease.KeeperInput.AcquireCall;
import dev.synod.internal.builtin.lease.KeeperInput.ReleaseCall;
import dev.synod.internal.builtin.lease.LeaseCommand.Acquire;
import dev.synod.internal.builtin.lease.LeaseCommand.Release;
import dev.synod.internal.builtin.lease.LeaseCommand.Renew;
import dev.synod.internal.client.CallContext;
import dev.synod.internal.protocol.Payload;
import dev.synod.machine.NotAppliedException;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.apache.pekko.Done;
import org.jspecify.annotations.Nullable;

/**
 * One contender for one lease. Its calls take effect in the order they were made, and each
 * completes within the operation timeout, if need be with a {@link TimeoutException}. Immutable:
 * what changes is its {@link OwnerState}, in the {@link LeaseKeeper}.
 */
public final class LeaseOwner {
  private static final Renew WIDEST_RENEWAL =
      new Renew(Long.MAX_VALUE, Long.MAX_VALUE, Long.MAX_VALUE);

  final String name;
  final LeaseTiming timing;

  /** Left out if the name leaves it no room in a command. */
  final Optional<Holder> holder;

  /** Random, so that a restarted process is another owner, whatever it calls itself. */
  public final long id;

  private final CallContext context;
  private final KeeperRef keeper;
  private final HeldLeases held;
  private final Optional<String> faultOfName;

  LeaseOwner(
      CallContext context,
      KeeperRef keeper,
      HeldLeases held,
      String name,
      LeaseTiming timing,
      Holder holder) {
    this.context = context;
    this.keeper = keeper;
    this.held = held;
    this.name = name;
    this.timing = timing;
    id = context.random().getAsLong();
    faultOfName = faultOf(name, context);
    this.holder = Optional.of(holder).filter(described -> faultOfName.isEmpty() && fits(described));
  }

  /** Present while this owner certainly holds the lease. */
  public OptionalLong token() {
    return held.tokenOf(this);
  }

  /**
   * True if this owner now holds the lease, and false if another does.
   *
   * @param onLost is told why, once, if the lease is lost. It replaces an earlier one.
   */
  public CompletionStage<Boolean> acquire(@Nullable Consumer<String> onLost) {
    return acquireWith(
        onLost == null
            ? null
            : reason -> {
              onLost.accept(reason);
              return CompletableFuture.completedFuture(Done.done());
            });
  }

  /** Like {@link #acquire}, for a holder that may run on after it has been told of a loss. */
  public CompletionStage<Boolean> acquireWith(@Nullable LossHandler onLost) {
    return faultOfName.isPresent()
        ? CompletableFuture.failedFuture(new NotAppliedException(faultOfName.get()))
        : keeper.ask(new AcquireCall(this, onLost, deadline(), new CompletableFuture<>()));
  }

  /**
   * True once the lease is no longer this owner's. A lease that was lost is left to expire, since
   * Cluster Singleton releases it while the singleton is still running.
   */
  public CompletionStage<Boolean> release() {
    return keeper.ask(new ReleaseCall(this, deadline(), new CompletableFuture<>()));
  }

  private long deadline() {
    return context.clock().getAsLong() + timing.operationTimeout().toNanos();
  }

  /** A release is the larger command, and a lease that it cannot name could never be given up. */
  private static Optional<String> faultOf(String name, CallContext context) {
    if (!UTF_8.newEncoder().canEncode(name)) {
      return Optional.of(
          "A lease's name must be valid Unicode, but this one has an unpaired surrogate");
    }
    int size = sizeOf(new Release(WIDEST_RENEWAL, name, Long.MAX_VALUE, Long.MAX_VALUE), context);
    int limit = context.tuning().maxCommandBytes();
    return size <= limit
        ? Optional.empty()
        : Optional.of(
            "A command with this name takes %d bytes, over the limit of %d (synod.max-command-size)"
                .formatted(size, limit));
  }

  private boolean fits(Holder described) {
    var acquire = new Acquire(WIDEST_RENEWAL, name, Long.MAX_VALUE, Optional.of(described));
    return sizeOf(acquire, context) <= context.tuning().maxCommandBytes();
  }

  private static int sizeOf(LeaseCommand command, CallContext context) {
    Payload encoded = context.codec().encode(command);
    return encoded.bytes().size() + encoded.manifest().length();
  }
}
