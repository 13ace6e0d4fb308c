package dev.synod.internal.membership.discovery;

import dev.synod.internal.membership.ChangeProgress;
import dev.synod.internal.membership.NodeSettings;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.identity.VoterIdentity;
import dev.synod.internal.protocol.Envelope;
import dev.synod.paxos.ProcessId;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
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

  private final Peers directory;
  private final NodeSettings settings;
  private final long incarnation;
  private final Supplier<ChangeProgress> readiness;

  /** The most recently heard comes last. */
  private final Map<ProcessId, Contact> contacts = new LinkedHashMap<>();

  private @Nullable Contact foreigner;

  Discovery(Peers directory, long incarnation, Supplier<ChangeProgress> readiness) {
    this.incarnation = incarnation;
    this.directory = directory;
    this.readiness = readiness;
    settings = directory.settings();
  }

  Collection<Contact> contacts() {
    return contacts.values();
  }

  /** Returns whether the sender belongs to no other cluster. */
  boolean hear(VoterIdentity memory, Hello hello) {
    var contact = new Contact(hello, directory.now(), answeredAsOf(hello));
    if (memory.confirmed() && hello.confirmed() && hello.cluster() != memory.cluster()) {
      directory.countDropped();
      if (foreigner == null || !directory.isRecent(foreigner)) {
        LOG.error("{}", describe(contact, memory));
      }
      foreigner = contact;
      return false;
    }
    contacts.remove(hello.sender());
    contacts.put(hello.sender(), contact);
    if (contacts.size() > MAX_CONTACTS) {
      contacts.remove(contacts.keySet().iterator().next());
    }
    return true;
  }

  private OptionalLong answeredAsOf(Hello hello) {
    Contact last = contacts.get(hello.sender());
    if (hello.answers() == incarnation && (last == null || !last.answeredSince(hello.askedAt()))) {
      return OptionalLong.of(hello.askedAt());
    }
    return last == null ? OptionalLong.empty() : last.answeredAsOf();
  }

  /** The complaint, if this node has lately heard from another cluster and not from its own. */
  Optional<String> strandedAmongForeigners(VoterIdentity memory) {
    boolean heardOwn =
        contacts.values().stream().anyMatch(c -> c.hello().confirmed() && directory.isRecent(c));
    return Optional.ofNullable(foreigner)
        .filter(contact -> !heardOwn && directory.isRecent(contact))
        .map(contact -> describe(contact, memory));
  }

  private String describe(Contact foreign, VoterIdentity memory) {
    return ("Voter %s at %s belongs to cluster %x, but this node to cluster %x. Check synod.voters"
            + " and the data directories. A client must restart to join another cluster.")
        .formatted(
            foreign.hello().sender(),
            foreign.hello().address(),
            foreign.hello().cluster(),
            memory.cluster());
  }

  void greetAll(ProcessId self, VoterIdentity memory, boolean insist, Optional<String> also) {
    var addresses = new TreeSet<>(directory.view().addresses().values());
    also.ifPresent(addresses::add);
    directory.view().members().forEach(member -> addresses.addAll(whereElse(member)));
    if (contacts.values().stream().noneMatch(directory::isRecent)) {
      addresses.addAll(settings.voters().values());
    }
    // Members greet each other anyway. Anyone else hears nothing without asking.
    boolean asks = insist || !directory.view().keepsLogs() || !directory.view().cleared();
    Hello hello = hello(self, memory, asks, null, !memory.confirmed());
    addresses.remove(settings.address());
    addresses.forEach(address -> directory.send(address, Envelope.NODE, hello));
  }

  /** A silent member may have moved, so every address that anyone has for it is tried. */
  private List<String> whereElse(ProcessId member) {
    Contact last = contacts.get(member);
    if (last != null && directory.isRecent(last)) {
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

  void answer(ProcessId self, VoterIdentity memory, Hello hello) {
    boolean behind =
        memory.confirmed()
            && (!hello.confirmed()
                || (hello.cluster() == memory.cluster() && hello.version() < memory.version()));
    if (hello.asks() || behind) {
      Hello answer = hello(self, memory, false, hello, behind || !memory.confirmed());
      directory.send(hello.address(), Envelope.NODE, answer);
    }
  }

  private Hello hello(
      ProcessId self,
      VoterIdentity memory,
      boolean asks,
      @Nullable Hello answered,
      boolean withRoster) {
    return new Hello(
        self,
        settings.address(),
        asks,
        incarnation,
        answered == null ? 0 : answered.incarnation(),
        directory.now(),
        answered == null ? 0 : answered.sentAt(),
        List.copyOf(settings.voters().keySet()),
        memory.cluster(),
        memory.confirmed(),
        memory.version(),
        withRoster ? memory.roster() : Optional.empty(),
        memory.marks(),
        directory.view().addresses(),
        directory.trusted(),
        readiness.get());
  }

  void publish(ProcessId self, VoterIdentity memory, boolean cleared, Optional<String> problem) {
    Optional<Roster> roster = memory.confirmedRoster();
    List<ProcessId> members = roster.map(Roster::members).orElse(List.of());
    directory.publish(
        new View(
            self,
            roster,
            members,
            cleared,
            new LinkedHashMap<>(contacts),
            roster.isEmpty() ? settings.voters() : addressesOf(self, members, roster.get()),
            problem));
  }

  /** A voter's own word counts most, then the roster, the configuration file, and a peer's word. */
  private Map<String, String> addressesOf(ProcessId self, List<ProcessId> members, Roster roster) {
    var addresses = new TreeMap<>(settings.voters());
    addresses.putAll(roster.addresses());
    for (Contact contact : contacts.values()) {
      if (contact.hello().confirmed() && directory.isRecent(contact)) {
        contact.hello().addresses().forEach(addresses::putIfAbsent);
      }
    }
    for (ProcessId member : members) {
      Contact contact = contacts.get(member);
      if (member.equals(self)) {
        addresses.put(member.name(), settings.address());
      } else if (contact != null
          && (directory.isRecent(contact) || !addresses.containsKey(member.name()))) {
        addresses.put(member.name(), contact.hello().address());
      }
    }
    addresses.keySet().retainAll(members.stream().map(ProcessId::name).toList());
    return addresses;
  }
}
