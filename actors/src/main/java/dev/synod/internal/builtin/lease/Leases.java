package dev.synod.internal.builtin.lease;

import dev.synod.internal.builtin.lease.KeeperInput.ReleaseAllCall;
import dev.synod.internal.builtin.lease.KeeperInput.Renewals;
import dev.synod.internal.builtin.lease.LeaseMachine.Receipt;
import dev.synod.internal.client.CallContext;
import dev.synod.internal.replica.HostedMachine;
import dev.synod.machine.MachineRef;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.apache.pekko.Done;

/** The leases of one node. Any thread may call it: the work is done by a {@link LeaseKeeper}. */
public final class Leases {
  private final CallContext context;
  private final KeeperRef keeper;
  private final HeldLeases held = new HeldLeases();

  public Leases(CallContext context, MachineRef<LeaseCommand, Receipt> machine) {
    this.context = context;
    keeper = new KeeperRef(context.callbacks());
    context.spawn().accept(LeaseKeeper.create(context, machine, keeper, held));
  }

  /** The machine to run on the voter of this id, which expires sessions while it leads. */
  public HostedMachine<?, ?, ?> replica(String nodeId) {
    return new HostedMachine<>(
        new LeaseMachine(), table -> keeper.tell(new Renewals(nodeId, table.sessions())));
  }

  /** A new contender for the lease. It excludes every other, on this node too. */
  public LeaseOwner owner(String name, LeaseTiming timing) {
    return new LeaseOwner(context, keeper, held, name, timing);
  }

  /** Present while an owner on this node holds the lease. */
  public OptionalLong fencingToken(String name) {
    return held.tokenOf(name);
  }

  /**
   * Grants no more leases, tells the present holders that theirs are lost, and frees those once the
   * callbacks have returned. Completes within the timeout: what is not free by then expires.
   */
  public CompletionStage<Done> releaseAll(Duration timeout) {
    long deadline = context.clock().getAsLong() + timeout.toNanos();
    return keeper.ask(new ReleaseAllCall(deadline, new CompletableFuture<>()));
  }

  /** The node has stopped. Its holders lose their leases, which then expire. */
  public void close(String reason) {
    keeper.stop(reason);
  }
}
