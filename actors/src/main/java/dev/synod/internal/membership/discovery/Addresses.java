package dev.synod.internal.membership.discovery;

import dev.synod.internal.membership.NodeSettings;
import dev.synod.internal.membership.Roster;
import dev.synod.paxos.ProcessId;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Where the voters are. The roster's addresses count only for ids that this node's file lacks.
 * Otherwise copies, which inherit the roster, would seek out their originals.
 */
record Addresses(Peers peers, Contacts contacts) {
  /** A voter's own word counts most, then a copy's, the file, the roster, and a peer's word. */
  Map<String, String> best(ProcessId self, Roster roster) {
    NodeSettings settings = peers.settings();
    var addresses = new TreeMap<>(roster.addresses());
    addresses.putAll(settings.voters());
    contacts
        .all()
        .filter(contact -> contact.hello().confirmed() && peers.isRecent(contact))
        .forEach(contact -> contact.hello().addresses().forEach(addresses::putIfAbsent));
    List<ProcessId> members = roster.members();
    for (ProcessId member : members) {
      Contact original = contacts.originals().get(member);
      Contact copy = contacts.copies().get(member);
      if (member.equals(self)) {
        addresses.put(member.name(), settings.address());
      } else if (original != null && peers.isRecent(original)) {
        addresses.put(member.name(), original.hello().address());
      } else if (copy != null && peers.isRecent(copy)) {
        addresses.put(member.name(), copy.hello().address());
      } else if (original != null) {
        addresses.putIfAbsent(member.name(), original.hello().address());
      }
    }
    addresses.keySet().retainAll(members.stream().map(ProcessId::name).toList());
    return addresses;
  }

  /** A silent member may have moved, so every address that anyone has for it is tried. */
  Stream<String> whereElse(ProcessId member) {
    Contact last = contacts.originals().get(member);
    if (last != null && peers.isRecent(last)) {
      return Stream.empty();
    }
    Stream<Map<String, String>> heard =
        contacts.all().map(Contact::hello).filter(Hello::confirmed).map(Hello::addresses);
    return Stream.concat(
        Stream.concat(Stream.of(peers.settings().voters()), heard)
            .flatMap(addresses -> Stream.ofNullable(addresses.get(member.name()))),
        Stream.ofNullable(last).map(contact -> contact.hello().address()));
  }
}
