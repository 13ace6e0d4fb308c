package dev.synod.internal.audit;

import dev.synod.internal.audit.AuditRecord.Stuck;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Where replicas are stuck, and how far any has come.
 *
 * @param latest the last report of each voter
 * @param reached some replica has taken every command before this position
 * @param lastDeparture up to this slot, a replica that is not listed may have answered callers
 */
public record Stalls(List<Stuck> latest, Position reached, long lastDeparture) {
  static final Stalls NONE = new Stalls(List.of(), new Position(0, 0), 0);

  Stalls with(Stuck report) {
    var others = latest.stream().filter(old -> !old.voter().name().equals(report.voter().name()));
    return new Stalls(Stream.concat(others, Stream.of(report)).toList(), reached, lastDeparture)
        .reaching(report.position());
  }

  Stalls reaching(Position position) {
    return reached.isBefore(position) ? new Stalls(latest, position, lastDeparture) : this;
  }

  Stalls afterDeparture(long slot) {
    return new Stalls(latest, reached, slot);
  }

  /** Once skipped, a command counts as taken, so late reports of it come to nothing. */
  Stalls afterSkipping(Stuck skipped) {
    Position position = skipped.position();
    return new Stalls(
        List.of(), new Position(position.slot(), position.command() + 1), lastDeparture);
  }

  /** The reports of the one command that no replica is known to have taken. */
  public List<Stuck> open() {
    return latest.stream().filter(report -> report.position().equals(reached)).toList();
  }

  /**
   * What the log skips by itself: a command that none of these voters can have applied. A majority
   * would not do, nor would a failure on replay, since one replica is enough to answer a caller.
   * That one may also have left since.
   */
  Optional<Stuck> failedEverywhere(List<AuditRecord.Announce> replicas) {
    // A later incarnation may have code that takes the command.
    boolean allAreSure =
        replicas.stream()
            .allMatch(
                replica ->
                    open().stream()
                        .anyMatch(
                            stuck ->
                                stuck.firstDelivery()
                                    && stuck.voter().equals(replica.voter())
                                    && stuck.incarnation() == replica.incarnation()));
    return replicas.isEmpty() || !allAreSure || lastDeparture >= reached.slot()
        ? Optional.empty()
        : common();
  }

  /** The open command, with the later ones of its slot that nobody who is stuck there can read. */
  Optional<Stuck> common() {
    List<Stuck> open = open();
    return open.stream()
        .findFirst()
        .map(
            first ->
                new Stuck(
                    first.voter(),
                    first.incarnation(),
                    reached,
                    first.unreadable(),
                    first.reason(),
                    first.alsoUnreadable().stream()
                        .filter(
                            later ->
                                open.stream().allMatch(r -> r.alsoUnreadable().contains(later)))
                        .toList(),
                    first.firstDelivery()));
  }
}
