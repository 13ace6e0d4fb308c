package dev.synod.internal.membership.discovery;

import dev.synod.internal.membership.ChangeProgress;
import dev.synod.internal.membership.NodeSettings;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.identity.VoterIdentity;
import dev.synod.internal.protocol.Envelope;
import dev.synod.paxos.ProcessId;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The exchange of {@link Hello}s, and the {@link View} that results. Voters and clients share it.
 */
final class Discovery {
  /** Whom a Hello is from. */
  enum Sender {
    /** A process of this cluster and lineage, or of none yet. It is now among the contacts. */
    PEER,
    /** One of another cluster or lineage. */
    FOREIGNER,
    /** One that speaks another protocol, or that doubles a process which is running elsewhere. */
    IGNORED
  }

  private final Peers peers;
  private final NodeSettings settings;
  private final long incarnation;
  private final Supplier<List<Integer>> unserved;
  private final Complaints complaints;
  private final Set<ProcessId> incompatible = new HashSet<>();
  private Contacts contacts;
  private Credentials credentials = Credentials.NONE;
  private MembershipInput.Progressed progressed = MembershipInput.Progressed.NONE;

  Discovery(Peers peers, long incarnation, Supplier<List<Integer>> unserved) {
    this.unserved = unserved;
    this.incarnation = incarnation;
    this.peers = peers;
    settings = peers.settings();
    complaints = new Complaints(peers);
    contacts = new Contacts(Map.of(), Map.of(), peers.now());
  }

  Contacts contacts() {
    return contacts;
  }

  Sender hear(VoterIdentity identity, Hello hello) {
    if (isForeign(identity, hello)) {
      // Whoever was at that address is there no longer.
      contacts = contacts.without(old -> old.address().equals(hello.address()));
      return Sender.FOREIGNER;
    }
    if (!hello.protocol().worksWith(ProtocolVersion.CURRENT)) {
      if (peers.view().members().contains(hello.sender())) {
        incompatible.add(hello.sender());
      }
      contacts = contacts.without(old -> old.sender().equals(hello.sender()));
      complaints.incompatible(hello);
      return Sender.IGNORED;
    }
    if (isDouble(hello)) {
      return Sender.IGNORED;
    }
    incompatible.remove(hello.sender());
    contacts = contacts.with(new Contact(hello, peers.now(), answeredAsOf(hello)));
    return Sender.PEER;
  }

  static boolean isForeign(VoterIdentity identity, Hello hello) {
    return identity.confirmed()
        && hello.confirmed()
        && (hello.cluster() != identity.cluster()
            || hello.lineage().id() != identity.lineage().id());
  }

  /**
   * A clone of a whole volume cannot tell that it is one. So a process counts as having moved only
   * once it has fallen silent where it was, or if this node's file says so.
   */
  private boolean isDouble(Hello hello) {
    Contact last = contacts.before(hello);
    return last != null
        && peers.isRecent(last)
        && !last.hello().address().equals(hello.address())
        && !hello.address().equals(settings.voters().get(hello.sender().name()));
  }

  /** Whether the sender's lineage has taken the place of this node's, as far as it can tell. */
  boolean hasSuperseded(VoterIdentity identity, Hello hello) {
    return hello.cluster() == identity.cluster()
        && hello.lineage().descendsFrom(identity.lineage())
        && hello.roster().isPresent()
        && contacts.originals().values().stream()
            .noneMatch(
                contact ->
                    peers.isRecent(contact)
                        && contact.hello().credentials().cleared()
                        && !contact.hello().leader().equals(ProcessId.NOBODY));
  }

  /** This node has entered another lineage. */
  void forgetContacts() {
    contacts = contacts.without(hello -> true);
  }

  Complaints complaints() {
    return complaints;
  }

  void progressed(MembershipInput.Progressed latest) {
    progressed = latest;
  }

  private OptionalLong answeredAsOf(Hello hello) {
    Contact last = contacts.before(hello);
    if (hello.answers() == incarnation && (last == null || !last.answeredSince(hello.askedAt()))) {
      return OptionalLong.of(hello.askedAt());
    }
    return last == null ? OptionalLong.empty() : last.answeredAsOf();
  }

  /** The first complaint, if this node lately heard only from those that it cannot work with. */
  Optional<String> stranded() {
    boolean heardOwn = contacts.all().anyMatch(c -> c.hello().confirmed() && peers.isRecent(c));
    return heardOwn ? Optional.empty() : complaints.first();
  }

  /** Asks all voters for an answer now, and whoever the probe names. */
  void probe(ProcessId self, VoterIdentity identity, MembershipInput.Probe probe) {
    Hello hello = hello(self, identity, true, null, !identity.confirmed(), probe.attestation());
    greet(self, identity, hello, probe.address());
  }

  void greetAll(ProcessId self, VoterIdentity identity) {
    // Members greet each other anyway. Anyone else hears nothing without asking.
    boolean asks = !peers.view().keepsLogs() || !peers.view().cleared();
    greet(
        self,
        identity,
        hello(self, identity, asks, null, !identity.confirmed(), Optional.empty()),
        Optional.empty());
  }

  void ask(ProcessId self, VoterIdentity identity, String address) {
    peers.send(address, Envelope.NODE, hello(self, identity, true, null, false, Optional.empty()));
  }

  private void greet(ProcessId self, VoterIdentity identity, Hello hello, Optional<String> also) {
    var addresses = new TreeSet<>(peers.view().addresses().values());
    also.ifPresent(addresses::add);
    var known = new Addresses(peers, contacts);
    for (ProcessId member : identity.confirmedRoster().map(Roster::members).orElse(List.of())) {
      // One that cannot be sure of its vote looks for its own original too.
      if (!member.equals(self) || !credentials.cleared()) {
        known.whereElse(member).forEach(addresses::add);
      }
    }
    if (contacts.originals().values().stream().noneMatch(peers::isRecent)) {
      addresses.addAll(settings.voters().values());
    }
    addresses.remove(settings.address());
    addresses.forEach(address -> peers.send(address, Envelope.NODE, hello));
  }

  /**
   * Whichever of two nodes has the older roster must get the later one. If this node has, it says
   * so even unasked: it may have slept through the sender's admission, and would never greet it.
   */
  void answer(ProcessId self, VoterIdentity identity, Hello hello) {
    boolean sameCluster = hello.confirmed() && hello.cluster() == identity.cluster();
    boolean comparable = sameCluster && identity.confirmed() && !isForeign(identity, hello);
    boolean senderIsBehind =
        identity.confirmed()
            && (!hello.confirmed()
                || (comparable && hello.version() < identity.version())
                || (sameCluster
                    && hello.asks()
                    && identity.lineage().descendsFrom(hello.lineage())));
    boolean senderIsAhead =
        comparable && hello.version() > identity.version() && hello.roster().isEmpty();
    if (hello.asks() || senderIsBehind || senderIsAhead) {
      Hello answer =
          hello(
              self,
              identity,
              false,
              hello,
              senderIsBehind || !identity.confirmed(),
              Optional.empty());
      peers.send(hello.address(), Envelope.NODE, answer);
    }
  }

  private Hello hello(
      ProcessId self,
      VoterIdentity identity,
      boolean asks,
      @Nullable Hello answered,
      boolean withRoster,
      Optional<Attestation> attestation) {
    return new Hello(
        self,
        ProtocolVersion.CURRENT,
        settings.address(),
        asks,
        incarnation,
        answered == null ? 0 : answered.incarnation(),
        peers.now(),
        answered == null ? 0 : answered.sentAt(),
        settings.founding(),
        identity.cluster(),
        identity.confirmed(),
        identity.version(),
        withRoster ? identity.roster() : Optional.empty(),
        identity.generations(),
        peers.view().addresses(),
        peers.trusted(),
        // Progress for an older roster may leave groups out.
        progressed.version() == identity.version() ? progressed.progress() : ChangeProgress.NONE,
        unserved.get(),
        peers.wallClock(),
        identity.lineage(),
        credentials,
        answered != null && !credentials.copy() && !isDouble(answered),
        attestation);
  }

  View publish(ProcessId self, VoterIdentity identity, Credentials own, Optional<String> problem) {
    credentials = own;
    Optional<Roster> roster = identity.confirmedRoster();
    List<ProcessId> members = roster.map(Roster::members).orElse(List.of());
    var view =
        new View(
            self,
            roster,
            identity.lineage(),
            own.isWithdrawn()
                ? members.stream().filter(member -> !member.equals(self)).toList()
                : members,
            own,
            contacts,
            roster.isEmpty()
                ? settings.voters()
                : new Addresses(peers, contacts).best(self, roster.get()),
            Set.copyOf(incompatible),
            problem);
    peers.publish(view);
    return view;
  }
}
