package dev.synod.internal.builtin.lease;

import dev.synod.internal.builtin.lease.KeeperInput.ReleaseAllCall;
import dev.synod.internal.builtin.lease.KeeperInput.Renewals;
import dev.synod.internal.builtin.lease.LeaseCommand.Find;
import dev.synod.internal.builtin.lease.LeaseCommand.Page;
import dev.synod.internal.builtin.lease.LeaseMachine.Table;
import dev.synod.internal.builtin.lease.LeaseReply.Holding;
import dev.synod.internal.builtin.lease.LeaseReply.Holdings;
import dev.synod.internal.client.CallContext;
import dev.synod.internal.client.MachineClient;
import dev.synod.internal.replica.HostedMachine;
import dev.synod.machine.MachineRef;
import dev.synod.machine.NotAppliedException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.pekko.Done;

/** The leases of one node. Any thread may call it: the work is done by a {@link LeaseKeeper}. */
public final class Leases {
  public final CallContext context;
  public final MachineRef<LeaseCommand, LeaseReply> machine;
  private final String address;
  private final KeeperRef keeper;
  private final HeldLeases held = new HeldLeases();
  private final List<Runnable> listeners = new CopyOnWriteArrayList<>();

  /** How often a lease has been granted or freed. Only this node's replica writes it. */
  private volatile long changes;

  /**
   * The node is at {@code address}. {@code hurryElection} is run, again and again, while a lease
   * would not outlast a slow election.
   */
  public Leases(
      CallContext context,
      MachineRef<LeaseCommand, LeaseReply> machine,
      String address,
      Runnable hurryElection) {
    this.context = context;
    this.machine = machine;
    this.address = address;
    keeper = new KeeperRef(context.callbacks());
    context.spawn().accept(LeaseKeeper.create(context, machine, keeper, held, hurryElection));
  }

  /** The machine to run on the voter of this id, which expires sessions while it leads. */
  public HostedMachine<?, ?, ?> replica(String nodeId) {
    return new HostedMachine<>(new LeaseMachine(), table -> observe(nodeId, table));
  }

  private void observe(String nodeId, Table table) {
    keeper.tell(new Renewals(nodeId, table.sessions()));
    long before = changes;
    changes = 2 * table.lastToken() - table.grants().size();
    if (changes != before) {
      listeners.forEach(Runnable::run);
    }
  }

  /** A hint that some lease was granted or freed, which only a voter gets. It must not block. */
  public void onChange(Runnable listener) {
    listeners.add(listener);
  }

  /** A new contender for the lease. It excludes every other, on this node too. */
  public LeaseOwner owner(String name, LeaseTiming timing) {
    return owner(name, timing, "", "");
  }

  /** A contender that others will know as a {@link Holder} with this contact and member. */
  public LeaseOwner owner(String name, LeaseTiming timing, String contact, String member) {
    return new LeaseOwner(
        context, keeper, held, name, timing, new Holder(address, contact, member));
  }

  /**
   * The timeout for a call that is repeated anyway. A voter that is cut off from the leader asks
   * another only once one call has waited for longer than suspect-after.
   */
  public Duration patience() {
    return context.tuning().suspectAfter().multipliedBy(5);
  }

  /** Who holds this lease, on whichever node. */
  public CompletionStage<Optional<Holding>> find(String name) {
    return machine
        .query(new Find(name), patience())
        .thenApply(reply -> ((Holdings) reply).leases().stream().findFirst());
  }

  /** All leases that are held, by name. Many are read in pages, each at a moment of its own. */
  public CompletionStage<List<Holding>> list(Duration timeout) {
    try {
      return listOn(new ArrayList<>(), MachineClient.deadline(context.clock(), timeout));
    } catch (NotAppliedException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  private CompletionStage<List<Holding>> listOn(List<Holding> read, long deadline) {
    var next =
        new Page(read.isEmpty() ? Optional.empty() : Optional.of(read.get(read.size() - 1).name()));
    return machine
        .query(next, Duration.ofNanos(Math.max(1, deadline - context.clock().getAsLong())))
        .thenCompose(
            page ->
                read.addAll(((Holdings) page).leases())
                    ? listOn(read, deadline)
                    : CompletableFuture.completedFuture(read));
  }

  /** Present while an owner on this node holds the lease. */
  public OptionalLong fencingToken(String name) {
    return held.tokenOf(name);
  }

  /**
   * Grants no more leases, tells the present holders that theirs are lost, and frees those once the
   * holders have stopped. Completes within the timeout: what is not free by then expires.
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
