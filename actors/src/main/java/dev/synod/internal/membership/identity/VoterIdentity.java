package dev.synod.internal.membership.identity;

import dev.synod.internal.Encoded;
import dev.synod.internal.membership.Roster;
import dev.synod.paxos.ProcessId;
import dev.synod.paxos.StoredState;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What a voter stores about itself and its cluster.
 *
 * @param disk a random id of this storage, or 0 before the first write
 * @param confirmed whether all founders are known to have stored the roster
 * @param generations the highest of each member, this one included
 */
public record VoterIdentity(
    long events,
    long disk,
    Optional<Roster> roster,
    boolean confirmed,
    List<DiskGeneration> generations)
    implements StoredState {

  public static final VoterIdentity EMPTY =
      new VoterIdentity(0, 0, Optional.empty(), false, List.of());

  public sealed interface Change extends Encoded {}

  public record DiskNamed(long disk) implements Change {}

  public record RosterStored(Roster roster, boolean confirmed) implements Change {}

  public record GenerationsStored(List<DiskGeneration> generations) implements Change {}

  public VoterIdentity after(Change change) {
    if (change instanceof DiskNamed named) {
      return new VoterIdentity(events + 1, named.disk(), roster, confirmed, generations);
    }
    if (change instanceof RosterStored stored) {
      return new VoterIdentity(
          events + 1, disk, Optional.of(stored.roster()), stored.confirmed(), generations);
    }
    return new VoterIdentity(
        events + 1, disk, roster, confirmed, ((GenerationsStored) change).generations());
  }

  public long cluster() {
    return roster.map(Roster::cluster).orElse(0L);
  }

  public long version() {
    return roster.map(Roster::version).orElse(-1L);
  }

  public Optional<Roster> confirmedRoster() {
    return confirmed ? roster : Optional.empty();
  }

  public long generationOf(ProcessId process) {
    return generations.stream()
        .filter(point -> point.process().equals(process))
        .mapToLong(DiskGeneration::generation)
        .max()
        .orElse(0);
  }

  /**
   * The generations of the roster's members, each raised to the highest among {@code heard}. A
   * process keeps its own even while it is no member: counting afresh would look like an old copy.
   */
  public List<DiskGeneration> generationsWith(ProcessId self, List<DiskGeneration> heard) {
    return Stream.concat(
            Stream.of(self), roster.stream().flatMap(known -> known.members().stream()))
        .distinct()
        .flatMap(
            member ->
                Stream.concat(generations.stream(), heard.stream())
                    .filter(point -> point.process().equals(member))
                    .max(Comparator.comparingLong(DiskGeneration::generation))
                    .stream())
        .toList();
  }
}
