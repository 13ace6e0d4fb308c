package dev.synod.internal.audit;

import dev.synod.internal.audit.AuditRecord.Absent;
import dev.synod.internal.audit.AuditRecord.Announce;
import dev.synod.internal.audit.AuditRecord.Check;
import dev.synod.internal.audit.AuditRecord.Order;
import dev.synod.internal.audit.AuditRecord.Passed;
import dev.synod.internal.audit.AuditRecord.Repair;
import dev.synod.internal.audit.AuditRecord.Report;
import dev.synod.internal.audit.AuditRecord.Skip;
import dev.synod.internal.audit.AuditRecord.Stuck;
import dev.synod.paxos.Configuration;
import dev.synod.paxos.ProcessId;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What the audit records of a log add up to. It depends on nothing else, so all replicas have the
 * same at each slot, also those that are stuck or have drifted.
 *
 * @param version the machine's version in force, or 0 before anything has happened
 * @param replicas the voters that run the machine. No other answers a caller.
 * @param settled the latest orders, so that a repeat gets the first answer and does nothing
 */
public record AuditState(
    int version, List<Announce> replicas, Reports reports, Stalls stalls, List<Settled> settled) {
  public static final AuditState INITIAL =
      new AuditState(0, List.of(), Reports.NONE, Stalls.NONE, List.of());

  private static final int ORDERS_KEPT = 8;

  public record Settled(long request, Optional<String> refusal) {}

  /** Commands that precede every announcement were written before machines had versions. */
  public AuditState withCommands() {
    return version > 0 ? this : new AuditState(1, replicas, reports, stalls, settled);
  }

  public AuditState after(long slot, AuditRecord record, Configuration voters) {
    AuditState next = effectOf(slot, record, voters);
    if (record instanceof Order order && earlier(order).isEmpty()) {
      var latest =
          Stream.concat(
              Stream.of(new Settled(order.request(), refusalOf(order))), settled.stream());
      return new AuditState(
          version, replicas, next.reports, next.stalls, latest.limit(ORDERS_KEPT).toList());
    }
    return next;
  }

  private AuditState effectOf(long slot, AuditRecord record, Configuration voters) {
    if (record instanceof Announce announce
        && voters.contains(announce.voter())
        && announce.replaces() == listed(announce.voter()).map(Announce::incarnation).orElse(0L)) {
      return withReplicas(
          slot, Stream.concat(replicasExcept(announce.voter()), Stream.of(announce)).toList());
    }
    if (record instanceof Absent absent) {
      return withReplicas(slot, replicasExcept(absent.voter()).toList());
    }
    if (record instanceof Check check
        && check.last() == reports.check()
        && (check.settles() || !isDisputed())) {
      return with(new Reports(slot, List.of(), isDisputed()), stalls);
    }
    if (record instanceof Report report && runs(report.voter())) {
      return with(reports.with(report), stalls.reaching(new Position(report.check() + 1, 0)));
    }
    if (record instanceof Passed passed) {
      return with(reports, stalls.reaching(new Position(passed.slot() + 1, 0)));
    }
    Optional<Stuck> skipped = skippedBy(record);
    if (skipped.isPresent()) {
      // Whatever was digested since had that command in it.
      return with(Reports.NONE, stalls.afterSkipping(skipped.get()));
    }
    if (record instanceof Stuck stuck) {
      return with(reports, stalls.with(stuck));
    }
    return sourceOf(record).isPresent() ? with(Reports.NONE, stalls) : this;
  }

  /** Of all this, only the version means anything to the voters that a backup is restored on. */
  public AuditState inAnotherCluster() {
    return new AuditState(version, List.of(), Reports.NONE, Stalls.NONE, List.of());
  }

  /** The voters have changed at this slot. */
  public AuditState under(long slot, Configuration voters) {
    return withReplicas(
        slot, replicas.stream().filter(replica -> voters.contains(replica.voter())).toList());
  }

  /** The commands that this record takes out of the history. */
  public Optional<Stuck> skippedBy(AuditRecord record) {
    if (record instanceof Stuck stuck) {
      return stalls.with(stuck).failedEverywhere(replicas);
    }
    return record instanceof Skip skip && earlier(skip).isEmpty() && refusalOf(skip).isEmpty()
        ? stalls.common()
        : Optional.empty();
  }

  /** The voter whose state this record makes the state of all. */
  public Optional<ProcessId> sourceOf(AuditRecord record) {
    return record instanceof Repair repair && earlier(repair).isEmpty()
        ? named(repair.source())
        : Optional.empty();
  }

  /** Why the order is not carried out. */
  public Optional<String> refusalOf(Order order) {
    Optional<Settled> earlier = earlier(order);
    if (earlier.isPresent()) {
      return earlier.get().refusal();
    }
    if (order instanceof Repair repair) {
      return named(repair.source()).isPresent()
          ? Optional.empty()
          : Optional.of("that voter does not run it. These do: " + voters());
    }
    Position position = ((Skip) order).position();
    long slot = position.slot();
    if (stalls.reached().slot() == slot && !stalls.open().isEmpty()) {
      return stalls.reached().equals(position)
          ? Optional.empty()
          : Optional.of(
              "the replicas are stuck at command %d of that slot. Read the problem again, and give its --command."
                  .formatted(stalls.reached().command()));
    }
    boolean someAreStuck =
        stalls.latest().stream().anyMatch(stuck -> stuck.position().slot() == slot);
    if (someAreStuck) {
      return Optional.of(
          "a replica has applied that command, and a caller may have been told so. Deploy code that can take it.");
    }
    // One that fails where it knows that others got past waits for their state, and reports
    // nothing.
    return Optional.of(
        slot < stalls.reached().slot()
            ? "a replica has got past that slot, and a caller may have been answered. If one fails there now, deploy code that can take the command."
            : "no replica has reported that it is stuck there");
  }

  public boolean runs(ProcessId voter) {
    return listed(voter).isPresent();
  }

  public Optional<Announce> listed(ProcessId voter) {
    return replicas.stream().filter(replica -> replica.voter().equals(voter)).findFirst();
  }

  /** The reports of the latest check that agree, if they are a majority of the replicas. */
  public List<Report> majority() {
    return reports.majorityOf(replicas.size());
  }

  /** Replicas differ, and nothing says yet which is right. */
  public boolean isDisputed() {
    return (reports.contested() || reports.differ()) && majority().isEmpty();
  }

  private Optional<Settled> earlier(Order order) {
    return settled.stream().filter(old -> old.request() == order.request()).findFirst();
  }

  private Optional<ProcessId> named(String id) {
    return voters().stream().filter(voter -> voter.name().equals(id)).findFirst();
  }

  private List<ProcessId> voters() {
    return replicas.stream().map(Announce::voter).toList();
  }

  private Stream<Announce> replicasExcept(ProcessId voter) {
    return replicas.stream().filter(replica -> !replica.voter().equals(voter));
  }

  /** A version takes effect once all replicas have that very one, so that all upgrade alike. */
  private AuditState withReplicas(long slot, List<Announce> latest) {
    List<Integer> versions = latest.stream().map(Announce::version).distinct().toList();
    int inForce = versions.size() == 1 ? Math.max(version, versions.get(0)) : version;
    // Under format 1, replicas answered without being listed.
    Stalls after =
        latest.size() < replicas.size() || replicas.isEmpty()
            ? stalls.afterDeparture(slot)
            : stalls;
    return new AuditState(inForce, latest, reports, after, settled);
  }

  private AuditState with(Reports newReports, Stalls newStalls) {
    return new AuditState(version, replicas, newReports, newStalls, settled);
  }
}
