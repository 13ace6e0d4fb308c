package dev.synod.internal.builtin.lease;

import dev.synod.internal.builtin.lease.LeaseMachine.Receipt;
import dev.synod.internal.client.CallContext;
import dev.synod.internal.replica.HostedMachine;
import dev.synod.machine.MachineRef;
import dev.synod.machine.NotAppliedException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import org.apache.pekko.Done;
import org.jspecify.annotations.Nullable;

/**
 * The leases of one node. Thread-safe: this object's lock also guards every {@link LeaseSession}
 * and {@link LeaseOwner}, and no user's code runs under it.
 */
public final class Leases {
  private static final String LEAVING = "This node is shutting down";

  private record Rhythm(Duration timeout, Duration interval) {}

  final CallContext context;
  final MachineRef<LeaseCommand, Receipt> machine;
  final Alarms alarms;
  final Map<String, LeaseOwner> holders = new ConcurrentHashMap<>();
  private final Map<Rhythm, LeaseSession> sessions = new LinkedHashMap<>();
  private long sequence;
  private volatile @Nullable String closedBecause;

  public Leases(CallContext context, MachineRef<LeaseCommand, Receipt> machine) {
    this.context = context;
    this.machine = machine;
    alarms = new Alarms(context);
  }

  /** The machine to run on the voter of this id, which expires sessions while it leads. */
  public HostedMachine<?, ?, ?> replica(String nodeId) {
    var expirer = new Expirer(this, () -> machine.leader().equals(Optional.of(nodeId)));
    return new HostedMachine<>(new LeaseMachine(), expirer::observe);
  }

  /** A new contender for the lease. It excludes every other, on this node too. */
  public LeaseOwner owner(String name, LeaseTiming timing) {
    return new LeaseOwner(this, name, timing);
  }

  /** Present while an owner on this node holds the lease. */
  public OptionalLong fencingToken(String name) {
    LeaseOwner holder = holders.get(name);
    return holder == null ? OptionalLong.empty() : holder.token();
  }

  /**
   * Grants no more leases, tells the present holders that theirs are lost, and frees those once the
   * callbacks have returned. Completes within the timeout: what is not free by then expires.
   */
  public synchronized CompletionStage<Done> releaseAll(Duration timeout) {
    closedBecause = LEAVING;
    long deadline = now() + timeout.toNanos();
    var done = new CompletableFuture<Done>();
    Runnable finish = () -> done.complete(Done.done());
    alarms.after(timeout.toNanos(), finish);
    CompletionStage<Void> ended =
        CompletableFuture.allOf(
            List.copyOf(sessions.values()).stream()
                .map(session -> session.end(LEAVING, deadline))
                .toArray(CompletableFuture<?>[]::new));
    ended.thenRunAsync(finish, context.callbacks());
    return done;
  }

  /** The node has stopped. Its holders lose their leases, which then expire. */
  public synchronized void close(String reason) {
    closedBecause = reason;
    List.copyOf(sessions.values()).forEach(session -> session.lapse(reason));
    alarms.close();
  }

  boolean isClosed() {
    return closedBecause != null;
  }

  long now() {
    return context.clock().getAsLong();
  }

  long nextSequence() {
    return ++sequence;
  }

  /** The live session for this timing. Throws {@link NotAppliedException} once closed. */
  LeaseSession session(LeaseTiming timing) {
    String closed = closedBecause;
    if (closed != null) {
      throw new NotAppliedException(closed);
    }
    var rhythm = new Rhythm(timing.timeout(), timing.interval());
    LeaseSession session = sessions.get(rhythm);
    if (session == null || !session.checkLive()) {
      session = LeaseSession.open(this, timing);
      sessions.put(rhythm, session);
    }
    return session;
  }

  /** The listener runs under the lock, and at once if the call is refused. */
  void ask(
      LeaseCommand command,
      long deadline,
      BiConsumer<@Nullable Receipt, @Nullable Throwable> listener) {
    machine
        .ask(command, Duration.ofNanos(Math.max(1, deadline - now())))
        .whenComplete(
            (receipt, failure) -> {
              synchronized (this) {
                listener.accept(receipt, failure);
              }
            });
  }
}
