package dev.synod.internal.node;

import dev.synod.internal.membership.discovery.Peers;
import dev.synod.internal.membership.discovery.View;
import dev.synod.internal.replica.ReplicaHost;
import dev.synod.internal.replication.LogProgress;
import dev.synod.paxos.Epoch;
import dev.synod.paxos.ProcessId;
import dev.synod.status.GroupStatus;
import java.util.Optional;
import java.util.TreeMap;

/** What one group's actors last published of themselves. It serves the status, and no decision. */
final class GroupGauges implements ReplicaHost.Gauges {
  private final Peers peers;
  private volatile Epoch epoch = Epoch.INITIAL;
  private volatile LogProgress progress = LogProgress.NONE;
  private volatile long applied;
  private volatile Optional<String> problem = Optional.empty();

  GroupGauges(Peers peers) {
    this.peers = peers;
  }

  @Override
  public void applied(long slot) {
    applied = slot;
  }

  @Override
  public void problem(Optional<String> latest) {
    problem = latest;
  }

  void entered(Epoch latest) {
    epoch = latest;
  }

  void progressed(LogProgress latest) {
    progress = latest;
  }

  /** Ω's choice, once this group has entered an epoch that it leads. */
  Optional<String> leader() {
    ProcessId trusted = peers.leader();
    boolean inStep = !peers.view().keepsLogs() || trusted.equals(epoch.leader());
    return inStep ? trusted.nodeId() : Optional.empty();
  }

  GroupStatus status(String name, int pendingCalls) {
    View view = peers.view();
    long appliedSlot = applied;
    LogProgress log = progress;
    long freshSince = peers.now() - 2 * peers.settings().tuning().progressInterval().toNanos();
    var lag = new TreeMap<String, Long>();
    if (view.keepsLogs()) {
      view.members()
          .forEach(m -> lag.put(m.name(), m.equals(view.self()) ? 0 : log.lagOf(m, freshSince)));
    }
    // The replica may hear of a slot before catch-up does.
    long decided = Math.max(log.decided(), appliedSlot);
    return new GroupStatus(
        name, leader(), epoch.timestamp(), decided, appliedSlot, lag, pendingCalls, problem);
  }
}
