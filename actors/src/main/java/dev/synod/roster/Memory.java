package dev.synod.roster;

import dev.synod.core.Encoded;
import dev.synod.core.ProcessId;
import dev.synod.storage.StoredState;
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
public record Memory(
    long events, long disk, Optional<Roster> roster, boolean confirmed, List<Mark> marks)
    implements StoredState {

  static final Memory EMPTY = new Memory(0, 0, Optional.empty(), false, List.of());

  public sealed interface Change extends Encoded {}

  public record DiskNamed(long disk) implements Change {}

  public record RosterStored(Roster roster, boolean confirmed) implements Change {}

  public record MarksStored(List<Mark> marks) implements Change {}

  Memory after(Change change) {
    if (change instanceof DiskNamed named) {
      return new Memory(events + 1, named.disk(), roster, confirmed, marks);
    }
    if (change instanceof RosterStored stored) {
      return new Memory(events + 1, disk, Optional.of(stored.roster()), stored.confirmed(), marks);
    }
    return new Memory(events + 1, disk, roster, confirmed, ((MarksStored) change).marks());
  }

  long cluster() {
    return roster.map(Roster::cluster).orElse(0L);
  }

  long version() {
    return roster.map(Roster::version).orElse(-1L);
  }

  Optional<Roster> confirmedRoster() {
    return confirmed ? roster : Optional.empty();
  }

  long generationOf(ProcessId process) {
    return marks.stream()
        .filter(mark -> mark.process().equals(process))
        .mapToLong(Mark::generation)
        .max()
        .orElse(0);
  }

  /**
   * The marks of the roster's members, each raised to the highest among {@code heard}. A process
   * keeps its own even while it is no member: counting afresh would look like an old copy.
   */
  List<Mark> marksWith(ProcessId self, List<Mark> heard) {
    return Stream.concat(
            Stream.of(self), roster.stream().flatMap(known -> known.members().stream()))
        .distinct()
        .flatMap(
            member ->
                Stream.concat(marks.stream(), heard.stream())
                    .filter(mark -> mark.process().equals(member))
                    .max(Comparator.comparingLong(Mark::generation))
                    .stream())
        .toList();
  }
}
