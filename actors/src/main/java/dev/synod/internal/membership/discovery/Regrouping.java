package dev.synod.internal.membership.discovery;

import dev.synod.internal.membership.Lineage;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.identity.DiskGeneration;
import dev.synod.internal.membership.identity.VoterIdentity;
import dev.synod.paxos.ProcessId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * When voters that are no intact majority may go on, in a new {@link Lineage}.
 *
 * <p>Whatever was chosen, a majority accepted it. So voters that meet every majority know of it
 * between them, provided that all of them are asked. Copies may have forgotten, so with them it
 * takes a word from every voter: then there is nobody left who could know better. A voter that
 * cannot speak is spoken for by its successor, or by the operator.
 */
public final class Regrouping {
  private final Peers peers;
  private final Contacts contacts;
  private final VoterIdentity identity;
  private final Roster roster;
  private final ProcessId self;
  private final Credentials own;

  Regrouping(
      Peers peers, Contacts contacts, ProcessId self, VoterIdentity identity, Credentials own) {
    this.peers = peers;
    this.contacts = contacts;
    this.identity = identity;
    this.self = self;
    this.own = own;
    roster = identity.roster().orElseThrow();
  }

  /** The lineage that this voter would enter, if all its participants would. */
  Optional<Lineage> offer(Optional<Attestation> attestation) {
    if (attestation.isEmpty()
        && !own.copy()
        && contacts
            .all()
            .map(c -> c.hello().credentials())
            .noneMatch(c -> c.copy() || c.successor())) {
      return Optional.empty();
    }
    List<ProcessId> lost = attestation.map(Attestation::lost).orElse(List.of());
    var present = new LinkedHashMap<ProcessId, Credentials>();
    boolean succeeded = false;
    for (ProcessId voter : identity.lineage().voters(roster)) {
      Optional<Credentials> heard = lost.contains(voter) ? Optional.empty() : credentialsOf(voter);
      if (heard.isPresent()) {
        present.put(voter, heard.get());
      } else if (voter.equals(self) || !contacts.isSilent(voter, peers)) {
        return Optional.empty();
      } else if (!lost.contains(voter)) {
        if (contacts.successorOf(voter, peers).isEmpty()) {
          return Optional.empty();
        }
        succeeded = true;
      }
    }
    boolean mayRegroup =
        attestation.isPresent()
            ? suffice(roster, present::containsKey, own.knowsOfAFork())
            : needsNoOperator(present, succeeded);
    if (!present.containsKey(self) || !mayRegroup) {
      return Optional.empty();
    }
    List<Lineage.Participant> participants =
        present.entrySet().stream()
            .map(voter -> new Lineage.Participant(voter.getKey(), voter.getValue().place()))
            .toList();
    return Optional.of(identity.lineage().next(roster, participants));
  }

  /** Whether these may go on, on the operator's word. After a fork, either side loses writes. */
  public static boolean suffice(Roster roster, Predicate<ProcessId> left, boolean forked) {
    return roster.inForce().stream()
        .allMatch(c -> forked ? c.voters().stream().anyMatch(left) : !c.isMajority(left.negate()));
  }

  private boolean needsNoOperator(Map<ProcessId, Credentials> present, boolean succeeded) {
    if (own.copy() && !unknownToRoster().isEmpty()) {
      return false;
    }
    Predicate<ProcessId> original =
        voter -> present.containsKey(voter) && !present.get(voter).copy();
    if (identity.lineage().acting(roster).stream().allMatch(voters -> voters.isMajority(original))
        || present.values().stream().anyMatch(voter -> voter.conflict().isPresent())) {
      return false;
    }
    // Copies that nothing speaks against have been moved. Beside a lost disk they prove too little.
    return meetEveryMajority(
        succeeded ? original : original.or(v -> present.containsKey(v) && !isKnownToBeOld(v)));
  }

  boolean isOfferedByAll(Lineage offer) {
    return offer.participants().stream()
        .map(Lineage.Participant::process)
        .allMatch(
            p ->
                p.equals(self)
                    || credentialsOf(p).filter(c -> c.offer() == offer.id()).isPresent());
  }

  /** Whether another participant has entered a lineage that this voter offered, and still would. */
  boolean isPartOf(Lineage entered) {
    return entered.isChildOf(identity.lineage())
        && entered.participants().contains(new Lineage.Participant(self, own.place()))
        && identity.lineage().voters(roster).stream()
            .flatMap(voter -> Stream.ofNullable(contacts.originals().get(voter)))
            .filter(peers::isRecent)
            .map(Contact::hello)
            .allMatch(
                hello ->
                    entered
                        .participants()
                        .contains(
                            new Lineage.Participant(hello.sender(), hello.credentials().place())));
  }

  /** Whether the other voters can give this one's vote to a successor, without its help. */
  boolean othersAreAMajority() {
    return identity.lineage().acting(roster).stream()
        .allMatch(voters -> voters.isMajority(voter -> answered(contacts.originals().get(voter))));
  }

  /** The voters that a copy has yet to hear from. */
  List<ProcessId> unheard() {
    return identity.lineage().voters(roster).stream()
        .filter(voter -> !voter.equals(self) && credentialsOf(voter).isEmpty())
        .toList();
  }

  /** Silent nodes of this one's file, which may have become voters since the copy was made. */
  List<String> unknownToRoster() {
    var ids = new TreeSet<>(peers.settings().voters().keySet());
    roster.configurations().forEach(c -> c.voters().forEach(voter -> ids.remove(voter.name())));
    contacts.all().filter(peers::isRecent).forEach(c -> ids.remove(c.hello().sender().name()));
    return List.copyOf(ids);
  }

  boolean isKnownToBeOld(ProcessId copy) {
    long has =
        copy.equals(self)
            ? identity.generationOf(self)
            : generationOf(copy, Objects.requireNonNull(contacts.copies().get(copy)).hello());
    return identity.generationOf(copy) > has
        || contacts
            .all()
            .filter(peers::isRecent)
            .anyMatch(c -> generationOf(copy, c.hello()) > has);
  }

  private static long generationOf(ProcessId process, Hello hello) {
    return DiskGeneration.highest(process, hello.generations());
  }

  private boolean answered(@Nullable Contact contact) {
    return contact != null && peers.isRecent(contact) && contact.answeredAsOf().isPresent();
  }

  /** A copy speaks for a voter only while its original is silent. */
  private Optional<Credentials> credentialsOf(ProcessId voter) {
    boolean silent = contacts.isSilent(voter, peers);
    if (voter.equals(self)) {
      return silent || !own.copy() ? Optional.of(own) : Optional.empty();
    }
    return Optional.ofNullable((silent ? contacts.copies() : contacts.originals()).get(voter))
        .filter(peers::isRecent)
        .map(contact -> contact.hello().credentials());
  }

  private boolean meetEveryMajority(Predicate<ProcessId> counts) {
    return suffice(roster, counts, false);
  }
}
