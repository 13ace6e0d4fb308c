package dev.synod.internal.membership.discovery;

import dev.synod.internal.membership.ChangeProgress;
import dev.synod.internal.membership.NodeSettings;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.identity.VoterIdentity;
import dev.synod.internal.protocol.Envelope;
import dev.synod.paxos.ProcessId;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The exchange of {@link Hello}s, and the {@link View} that results. Voters and clients share it.
 */
final class Discovery {
  private static final Logger LOG = LoggerFactory.getLogger(Discovery.class);
  private static final int MAX_CONTACTS = 64;

  private final Peers peers;
  private final NodeSettings settings;
  private final long incarnation;
  private final Supplier<List<Integer>> unserved;

  /** The most recently heard comes last. */
  private final Map<ProcessId, Contact> contacts = new LinkedHashMap<>();

  private final Set<ProcessId> incompatible = new HashSet<>();
  private MembershipInput.Progressed progressed = MembershipInput.Progressed.NONE;

  /** Why nodes that were heard from cannot be worked with, and when each was last heard. */
  private final Map<String, Long> complaints = new LinkedHashMap<>();

  Discovery(Peers peers, long incarnation, Supplier<List<Integer>> unserved) {
    this.unserved = unserved;
    this.incarnation = incarnation;
    this.peers = peers;
    settings = peers.settings();
  }

  Collection<Contact> contacts() {
    return contacts.values();
  }

  /** Returns whether the sender belongs to no other cluster, and speaks this protocol. */
  boolean hear(VoterIdentity identity, Hello hello) {
    var contact = new Contact(hello, peers.now(), answeredAsOf(hello));
    if (identity.confirmed() && hello.confirmed() && hello.cluster() != identity.cluster()) {
      complain(describe(contact, identity));
      return false;
    }
    if (!hello.protocol().worksWith(ProtocolVersion.CURRENT)) {
      if (peers.view().members().contains(hello.sender())) {
        incompatible.add(hello.sender());
      }
      contacts.remove(hello.sender());
      complain(
          "Voter %s at %s speaks version %d of Synod's protocol, and this node version %d. They are too far apart: upgrade through the releases between."
              .formatted(
                  hello.sender(),
                  hello.address(),
                  hello.protocol().speaks(),
                  ProtocolVersion.CURRENT.speaks()));
      return false;
    }
    incompatible.remove(hello.sender());
    contacts.remove(hello.sender());
    contacts.put(hello.sender(), contact);
    if (contacts.size() > MAX_CONTACTS) {
      contacts.remove(contacts.keySet().iterator().next());
    }
    return true;
  }

  void hearOutdated(String address) {
    complain(
        "The node at %s runs a release of Synod from before format 2, which cannot work with this one. Stop it and upgrade it, as CHANGELOG.md describes. Nothing is lost."
            .formatted(address));
  }

  private void complain(String text) {
    peers.countDropped();
    complaints.values().removeIf(heardAt -> !peers.isRecent(heardAt));
    if (complaints.containsKey(text)) {
      complaints.put(text, peers.now());
    } else if (complaints.size() < MAX_CONTACTS) {
      complaints.put(text, peers.now());
      LOG.error("{}", text);
    }
  }

  void progressed(MembershipInput.Progressed latest) {
    progressed = latest;
  }

  private OptionalLong answeredAsOf(Hello hello) {
    Contact last = contacts.get(hello.sender());
    if (hello.answers() == incarnation && (last == null || !last.answeredSince(hello.askedAt()))) {
      return OptionalLong.of(hello.askedAt());
    }
    return last == null ? OptionalLong.empty() : last.answeredAsOf();
  }

  /** The first complaint, if this node lately heard only from those that it cannot work with. */
  Optional<String> stranded() {
    boolean heardOwn =
        contacts.values().stream().anyMatch(c -> c.hello().confirmed() && peers.isRecent(c));
    return complaints.entrySet().stream()
        .filter(complaint -> !heardOwn && peers.isRecent(complaint.getValue()))
        .map(Map.Entry::getKey)
        .findFirst();
  }

  private String describe(Contact foreign, VoterIdentity identity) {
    return ("Voter %s at %s belongs to cluster %x, but this node to cluster %x. Check synod.voters"
            + " and the data directories. A client must restart to join another cluster.")
        .formatted(
            foreign.hello().sender(),
            foreign.hello().address(),
            foreign.hello().cluster(),
            identity.cluster());
  }

  void greetAll(ProcessId self, VoterIdentity identity, boolean insist, Optional<String> also) {
    var addresses = new TreeSet<>(peers.view().addresses().values());
    also.ifPresent(addresses::add);
    peers.view().members().forEach(member -> addresses.addAll(whereElse(member)));
    if (contacts.values().stream().noneMatch(peers::isRecent)) {
      addresses.addAll(settings.voters().values());
    }
    // Members greet each other anyway. Anyone else hears nothing without asking.
    boolean asks = insist || !peers.view().keepsLogs() || !peers.view().cleared();
    Hello hello = hello(self, identity, asks, null, !identity.confirmed());
    addresses.remove(settings.address());
    addresses.forEach(address -> peers.send(address, Envelope.NODE, hello));
  }

  /** A silent member may have moved, so every address that anyone has for it is tried. */
  private List<String> whereElse(ProcessId member) {
    Contact last = contacts.get(member);
    if (last != null && peers.isRecent(last)) {
      return List.of();
    }
    Stream<Map<String, String>> heard =
        contacts.values().stream()
            .filter(c -> c.hello().confirmed())
            .map(c -> c.hello().addresses());
    return Stream.concat(Stream.of(settings.voters()), heard)
        .flatMap(addresses -> Stream.ofNullable(addresses.get(member.name())))
        .toList();
  }

  void answer(ProcessId self, VoterIdentity identity, Hello hello) {
    boolean behind =
        identity.confirmed()
            && (!hello.confirmed()
                || (hello.cluster() == identity.cluster() && hello.version() < identity.version()));
    if (hello.asks() || behind) {
      Hello answer = hello(self, identity, false, hello, behind || !identity.confirmed());
      peers.send(hello.address(), Envelope.NODE, answer);
    }
  }

  private Hello hello(
      ProcessId self,
      VoterIdentity identity,
      boolean asks,
      @Nullable Hello answered,
      boolean withRoster) {
    return new Hello(
        self,
        ProtocolVersion.CURRENT,
        settings.address(),
        asks,
        incarnation,
        answered == null ? 0 : answered.incarnation(),
        peers.now(),
        answered == null ? 0 : answered.sentAt(),
        List.copyOf(settings.voters().keySet()),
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
        peers.wallClock());
  }

  View publish(ProcessId self, VoterIdentity identity, boolean cleared, Optional<String> problem) {
    Optional<Roster> roster = identity.confirmedRoster();
    List<ProcessId> members = roster.map(Roster::members).orElse(List.of());
    var view =
        new View(
            self,
            roster,
            members,
            cleared,
            new LinkedHashMap<>(contacts),
            roster.isEmpty() ? settings.voters() : addressesOf(self, members, roster.get()),
            Set.copyOf(incompatible),
            problem);
    peers.publish(view);
    return view;
  }

  /** A voter's own word counts most, then the roster, the configuration file, and a peer's word. */
  private Map<String, String> addressesOf(ProcessId self, List<ProcessId> members, Roster roster) {
    var addresses = new TreeMap<>(settings.voters());
    addresses.putAll(roster.addresses());
    for (Contact contact : contacts.values()) {
      if (contact.hello().confirmed() && peers.isRecent(contact)) {
        contact.hello().addresses().forEach(addresses::putIfAbsent);
      }
    }
    for (ProcessId member : members) {
      Contact contact = contacts.get(member);
      if (member.equals(self)) {
        addresses.put(member.name(), settings.address());
      } else if (contact != null
          && (peers.isRecent(contact) || !addresses.containsKey(member.name()))) {
        addresses.put(member.name(), contact.hello().address());
      }
    }
    addresses.keySet().retainAll(members.stream().map(ProcessId::name).toList());
    return addresses;
  }
}
