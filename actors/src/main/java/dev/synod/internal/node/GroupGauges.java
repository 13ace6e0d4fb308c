package dev.synod.internal.node;

import dev.synod.internal.membership.ChangeProgress;
import dev.synod.internal.membership.discovery.Peers;
import dev.synod.internal.membership.discovery.View;
import dev.synod.internal.replica.ReplicaHost;
import dev.synod.paxos.Configuration;
import dev.synod.paxos.Epoch;
import dev.synod.paxos.ProcessId;
import dev.synod.status.GroupStatus;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;

/** How one group is doing on this node. Its actors write, and any thread reads. */
final class GroupGauges implements ReplicaHost.Gauges {
  /** A peer's progress, and this node's own at the time. */
  private record Report(long decided, long ownDecided, long heardAt) {}

  private final Peers directory;
  private final Map<ProcessId, Report> reports = new ConcurrentHashMap<>();
  private volatile Epoch epoch = Epoch.INITIAL;
  private volatile int configuration = -1;
  private volatile long decided;
  private volatile long applied;
  private volatile Optional<String> problem = Optional.empty();

  GroupGauges(Peers directory) {
    this.directory = directory;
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

  void configured(Configuration latest) {
    configuration = latest.number();
  }

  void decided(long slot) {
    // A peer that is level keeps quiet, so its report starts to age only now.
    reports.replaceAll(
        (peer, last) ->
            last.decided() == decided ? new Report(decided, decided, directory.now()) : last);
    decided = Math.max(slot, decided);
  }

  void reported(ProcessId peer, long slot) {
    reports.put(peer, new Report(slot, decided, directory.now()));
  }

  void stopped() {
    configuration = -1;
    decided = 0;
    reports.clear();
  }

  ChangeProgress readiness() {
    List<ProcessId> members = directory.view().members();
    boolean caughtUp =
        configuration >= 0
            && !reports.isEmpty()
            && reports.entrySet().stream()
                .allMatch(r -> !members.contains(r.getKey()) || r.getValue().decided() <= decided);
    return new ChangeProgress(caughtUp, configuration);
  }

  /** Ω's choice, once this group has entered an epoch that it leads. */
  Optional<String> leader() {
    ProcessId trusted = directory.leader();
    boolean inStep = !directory.view().keepsLogs() || trusted.equals(epoch.leader());
    return inStep ? trusted.nodeId() : Optional.empty();
  }

  GroupStatus status(String name, int pendingCalls) {
    View view = directory.view();
    var lag = new TreeMap<String, Long>();
    if (view.keepsLogs()) {
      view.members().forEach(m -> lag.put(m.name(), m.equals(view.self()) ? 0 : lagOf(m)));
    }
    return new GroupStatus(
        name, leader(), epoch.timestamp(), decided, applied, lag, pendingCalls, problem);
  }

  private long lagOf(ProcessId peer) {
    Report report = reports.get(peer);
    if (report == null) {
      return decided;
    }
    long freshFor = 2 * directory.settings().tuning().progressInterval().toNanos();
    long own = directory.now() - report.heardAt() < freshFor ? report.ownDecided() : decided;
    return Math.max(0, own - report.decided());
  }
}
