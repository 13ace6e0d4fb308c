package dev.synod.internal.membership.discovery;

import dev.synod.internal.membership.Lineage;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.identity.Conflict;
import dev.synod.paxos.ProcessId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a node knows of its cluster.
 *
 * @param self {@link ProcessId#NOBODY} on a client, and until a voter has recovered its disk id
 * @param roster present once it is confirmed
 * @param members those of the roster, without this process while it is a copy or in a conflict
 * @param addresses the best address for each voter's id
 * @param incompatible those whose protocol this release does not work with
 */
public record View(
    ProcessId self,
    Optional<Roster> roster,
    Lineage lineage,
    List<ProcessId> members,
    Credentials own,
    Contacts heard,
    Map<String, String> addresses,
    Set<ProcessId> incompatible,
    Optional<String> problem) {

  public static final View UNKNOWN =
      new View(
          ProcessId.NOBODY,
          Optional.empty(),
          Lineage.FIRST,
          List.of(),
          Credentials.NONE,
          Contacts.NONE,
          Map.of(),
          Set.of(),
          Optional.empty());

  /** What messages are marked with, so that none crosses between clusters or lineages. */
  public long cluster() {
    return roster.isPresent() ? roster.get().cluster() ^ lineage.id() : 0;
  }

  /** Whether this process may vote wherever the roster lists it. */
  public boolean cleared() {
    return own.cleared();
  }

  /** The processes that run on their own files. */
  public Map<ProcessId, Contact> contacts() {
    return heard.originals();
  }

  /** Why this node serves nothing, if it knows of a second history. */
  public Optional<String> conflict() {
    return own.conflict().map(Conflict::description);
  }

  public boolean keepsLogs() {
    return members.contains(self);
  }

  /** Whether it has said that it has this roster, as a late Hello from a lost disk cannot. */
  public boolean knowsRoster(ProcessId process) {
    Contact contact = contacts().get(process);
    return process.equals(self)
        || (contact != null && contact.hello().version() >= roster.orElseThrow().version());
  }

  public @Nullable String addressOf(ProcessId process) {
    Contact contact = contacts().get(process);
    return contact != null ? contact.hello().address() : addresses.get(process.name());
  }
}
