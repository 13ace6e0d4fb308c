package dev.synod.internal.membership.discovery;

import dev.synod.internal.membership.NodeSettings;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.identity.VoterIdentity;
import dev.synod.internal.membership.identity.VoterIdentity.RosterStored;
import dev.synod.paxos.ProcessId;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * How a voter comes by its first roster. It needs every founder, because with a mere majority two
 * rosters could each be formed, around a disk that was wiped in between.
 */
final class Forming {
  private final NodeSettings settings;
  private final ProcessId self;
  private final VoterIdentity identity;

  /** The latest word from each id. */
  private final Map<String, Hello> heard = new TreeMap<>();

  Forming(
      NodeSettings settings, ProcessId self, VoterIdentity identity, Collection<Contact> contacts) {
    this.settings = settings;
    this.self = self;
    this.identity = identity;
    contacts.forEach(contact -> heard.put(contact.hello().sender().name(), contact.hello()));
    heard.keySet().retainAll(settings.voters().keySet());
    heard.remove(self.name());
  }

  Optional<RosterStored> nextStep() {
    Optional<Roster> inUse =
        heard.values().stream()
            .filter(Hello::confirmed)
            .flatMap(h -> h.roster().stream())
            .findFirst();
    if (inUse.isPresent()) {
      return inUse.map(roster -> new RosterStored(roster, true));
    }
    if (identity.roster().isPresent()) {
      return identity.roster().filter(this::isStoredByAll).map(r -> new RosterStored(r, true));
    }
    return offered().or(this::founded).map(roster -> new RosterStored(roster, false));
  }

  private boolean isStoredByAll(Roster roster) {
    return roster.latest().votersExcept(self).stream()
        .allMatch(
            founder -> {
              Hello hello = heard.get(founder.name());
              return hello != null
                  && hello.sender().equals(founder)
                  && hello.cluster() == roster.cluster();
            });
  }

  private Optional<Roster> offered() {
    return heard.values().stream()
        .flatMap(hello -> hello.roster().stream())
        .filter(roster -> roster.latest().contains(self))
        .findFirst();
  }

  private Optional<Roster> founded() {
    if (!missing().isEmpty()
        || heard.values().stream().anyMatch(h -> h.cluster() != 0 || disagrees(h))) {
      return Optional.empty();
    }
    var founders = Stream.concat(Stream.of(self), heard.values().stream().map(Hello::sender));
    return Optional.of(Roster.founding(founders.toList()));
  }

  /** Why the roster has not formed yet. */
  String obstacle() {
    for (Hello hello : heard.values()) {
      if (!hello.confirmed() && disagrees(hello)) {
        return "Voter %s lists the voters %s, and this node %s. Make synod.voters the same on all."
            .formatted(hello.sender(), hello.configured(), settings.voters().keySet());
      }
      if (listsLostDisk(identity.roster(), hello.sender()) || listsLostDisk(hello.roster(), self)) {
        return "A voter lost its disk while the roster was forming. If no voter has started"
            + " voting, stop them all, empty every data directory and start again.";
      }
    }
    return missing().isEmpty()
        ? "Waiting for all voters to store the roster."
        : "A new cluster forms once all its voters are up. Waiting for %s.".formatted(missing());
  }

  private static boolean listsLostDisk(Optional<Roster> roster, ProcessId process) {
    return roster.isPresent() && !roster.get().latest().contains(process);
  }

  private boolean disagrees(Hello hello) {
    return !hello.configured().equals(List.copyOf(settings.voters().keySet()));
  }

  private List<String> missing() {
    return settings.voters().keySet().stream()
        .filter(id -> !id.equals(self.name()) && !heard.containsKey(id))
        .toList();
  }
}
