package dev.synod.internal.membership.identity;

import dev.synod.internal.Encoded;
import dev.synod.internal.membership.Lineage;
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
 * @param place the identity of the files in which this process has made its promises, or 0
 * @param address where it last ran, or empty
 * @param successor whether it takes the place of a process that lost or doubted its promises, and
 *     has yet to be given that one's vote
 * @param regrouped absent in the cluster's first lineage
 * @param formerDisk for a successor that has kept its predecessor's logs, that one's id, or else 0
 */
public record VoterIdentity(
    long events,
    long disk,
    Optional<Roster> roster,
    boolean confirmed,
    List<DiskGeneration> generations,
    long place,
    String address,
    boolean successor,
    Optional<Lineage> regrouped,
    Optional<Conflict> conflict,
    long formerDisk)
    implements StoredState {

  public static final VoterIdentity EMPTY =
      new VoterIdentity(
          0,
          0,
          Optional.empty(),
          false,
          List.of(),
          0,
          "",
          false,
          Optional.empty(),
          Optional.empty(),
          0);

  public sealed interface Change extends Encoded {}

  /** A new process begins on these files. */
  public record DiskNamed(long disk, long place, boolean successor, long formerDisk)
      implements Change {}

  public record RosterStored(Roster roster, boolean confirmed) implements Change {}

  public record GenerationsStored(List<DiskGeneration> generations) implements Change {}

  public record Located(long place, String address) implements Change {}

  /** It has its predecessor's vote, or has found that one running. */
  public record SuccessionEnded() implements Change {}

  /** What was known of generations and conflicts belonged to the lineage before. */
  public record LineageEntered(Lineage lineage, Roster roster, long place) implements Change {}

  public record ConflictStored(Optional<Conflict> conflict) implements Change {}

  public VoterIdentity after(Change change) {
    long newDisk = disk;
    Optional<Roster> newRoster = roster;
    boolean newConfirmed = confirmed;
    List<DiskGeneration> newGenerations = generations;
    long newPlace = place;
    String newAddress = address;
    boolean newSuccessor = successor;
    Optional<Lineage> newLineage = regrouped;
    Optional<Conflict> newConflict = conflict;
    long newFormerDisk = formerDisk;
    if (change instanceof DiskNamed named) {
      newDisk = named.disk();
      newPlace = named.place();
      newSuccessor = named.successor();
      newFormerDisk = named.formerDisk();
      newRoster = confirmedRoster();
    } else if (change instanceof RosterStored stored) {
      newRoster = Optional.of(stored.roster());
      newConfirmed = stored.confirmed();
    } else if (change instanceof GenerationsStored stored) {
      newGenerations = stored.generations();
    } else if (change instanceof Located located) {
      newPlace = located.place();
      newAddress = located.address();
    } else if (change instanceof SuccessionEnded) {
      newSuccessor = false;
      newFormerDisk = 0;
    } else if (change instanceof LineageEntered entered) {
      newLineage = Optional.of(entered.lineage());
      newRoster = Optional.of(entered.roster());
      newConfirmed = true;
      newPlace = entered.place();
      newGenerations = List.of();
      newConflict = Optional.empty();
    } else {
      newConflict = ((ConflictStored) change).conflict();
    }
    return new VoterIdentity(
        events + 1,
        newDisk,
        newRoster,
        newConfirmed,
        newGenerations,
        newPlace,
        newAddress,
        newSuccessor,
        newLineage,
        newConflict,
        newFormerDisk);
  }

  public Lineage lineage() {
    return regrouped.orElse(Lineage.FIRST);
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
    return DiskGeneration.highest(process, generations);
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
