package dev.synod.internal.audit;

import dev.synod.internal.audit.AuditRecord.Report;
import dev.synod.paxos.ProcessId;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The latest check, and what each voter first reported for it. */
public record Reports(long check, List<Report> reports) {
  static final Reports NONE = new Reports(0, List.of());

  Reports with(Report report) {
    return report.check() != check || of(report.voter()).isPresent()
        ? this
        : new Reports(check, Stream.concat(reports.stream(), Stream.of(report)).toList());
  }

  public Optional<Finding> of(ProcessId voter) {
    return reports.stream()
        .filter(report -> report.voter().equals(voter))
        .map(Report::finding)
        .findFirst();
  }

  /** Those who agree, if they are more than half of that many replicas. */
  List<Report> majorityOf(int replicas) {
    return reports.stream()
        .map(this::agreeingWith)
        .filter(agreeing -> 2 * agreeing.size() > Math.max(replicas, reports.size()))
        .findFirst()
        .orElse(List.of());
  }

  /** The voters, in groups that agree. */
  public List<List<ProcessId>> sides() {
    return reports.stream()
        .map(report -> agreeingWith(report).stream().map(Report::voter).toList())
        .distinct()
        .toList();
  }

  private List<Report> agreeingWith(Report one) {
    return reports.stream().filter(other -> other.finding().matches(one.finding())).toList();
  }
}
