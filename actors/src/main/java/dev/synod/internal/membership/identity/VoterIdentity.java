package dev.synod.internal.membership.identity;

import dev.synod.internal.Encoded;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.storage.StoredState;
import dev.synod.paxos.ProcessId;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What a voter stores about itself and its cluster.
 *
 * @param disk a random id of this storage, or 0 before the first write
 * @param confirmed whether all founders are known to have stored the roster
 * @param marks the highest of each member, this one included
 */
public record VoterIdentity(
    long events, long disk, Optional<Roster> roster, boolean confirmed, List<DiskGeneration> marks)
    implements StoredState {

  public static final VoterIdentity EMPTY =
      new VoterIdentity(0, 0, Optional.empty(), false, List.of());

  public sealed interface Change extends Encoded {}

  public record DiskNamed(long disk) implements Change {}

  public record RosterStored(Roster roster, boolean confirmed) implements Change {}

  public record MarksStored(List<DiskGeneration> marks) implements Change {}

  public VoterIdentity after(Change change) {
    if (change instanceof DiskNamed named) {
      return new VoterIdentity(events + 1, named.disk(), roster, confirmed, marks);
    }
    if (change instanceof RosterStored stored) {
      return new VoterIdentity(
          events + 1, disk, Optional.of(stored.roster()), stored.confirmed(), marks);
    }
    return new VoterIdentity(events + 1, disk, roster, confirmed, ((MarksStored) change).marks());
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
    return marks.stream()
        .filter(mark -> mark.process().equals(process))
        .mapToLong(DiskGeneration::generation)
        .max()
        .orElse(0);
  }

  /**
   * The marks of the roster's members, each raised to the highest among {@code heard}. A process
   * keeps its own even while it is no member: counting afresh would look like an old copy.
   */
  public List<DiskGeneration> marksWith(ProcessId self, List<DiskGeneration> heard) {
    return Stream.concat(
            Stream.of(self), roster.stream().flatMap(known -> known.members().stream()))
        .distinct()
        .flatMap(
            member ->
                Stream.concat(marks.stream(), heard.stream())
                    .filter(mark -> mark.process().equals(member))
                    .max(Comparator.comparingLong(DiskGeneration::generation))
                    .stream())
        .toList();
  }
}
