package dev.synod.internal.audit;

import dev.synod.internal.audit.AuditRecord.Report;
import dev.synod.paxos.ProcessId;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The latest check, and what each voter first reported for it.
 *
 * @param contested whether it follows a check that ended in dispute
 */
public record Reports(long check, List<Report> reports, boolean contested) {
  static final Reports NONE = new Reports(0, List.of(), false);

  Reports with(Report report) {
    return report.check() != check || of(report.voter()).isPresent()
        ? this
        : new Reports(
            check, Stream.concat(reports.stream(), Stream.of(report)).toList(), contested);
  }

  public Optional<Report> of(ProcessId voter) {
    return reports.stream().filter(report -> report.voter().equals(voter)).findFirst();
  }

  /**
   * Those whose finding stands: more than half of that many replicas. A copy proves nothing, and a
   * replay counts only beside a witness, since its code may be new. Once all have reported, more
   * than half of the witnesses will do.
   */
  List<Report> majorityOf(int replicas) {
    List<Report> independent = reports.stream().filter(report -> !report.copy()).toList();
    return sideOver(Math.max(replicas, reports.size()), witnesses(), independent)
        .or(
            () ->
                reports.size() >= replicas
                    ? sideOver(counted().size(), counted(), counted())
                    : Optional.empty())
        .orElse(List.of());
  }

  /** Those of {@code among} who agree with one of {@code leads}, if over half of that many. */
  private static Optional<List<Report>> sideOver(int all, List<Report> leads, List<Report> among) {
    return leads.stream()
        .map(one -> agreeing(among, one))
        .filter(side -> 2 * side.size() > all)
        .findFirst();
  }

  boolean differ() {
    return reports.size() > 1 && sides(counted()).size() > 1;
  }

  /** The voters, in groups that agree. */
  public List<List<ProcessId>> sides() {
    return sides(reports);
  }

  public List<Report> witnesses() {
    return reports.stream().filter(Report::witness).toList();
  }

  /** After a restart of all there is no witness, and each counts. */
  private List<Report> counted() {
    return witnesses().isEmpty() ? reports : witnesses();
  }

  private static List<List<ProcessId>> sides(List<Report> some) {
    return some.stream()
        .map(one -> agreeing(some, one).stream().map(Report::voter).toList())
        .distinct()
        .toList();
  }

  private static List<Report> agreeing(List<Report> some, Report one) {
    return some.stream().filter(other -> other.finding().matches(one.finding())).toList();
  }
}
