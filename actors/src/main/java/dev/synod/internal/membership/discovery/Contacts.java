package dev.synod.internal.membership.discovery;

import dev.synod.paxos.ProcessId;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The latest {@link Hello} of each process in this node's own cluster and lineage. Copies are kept
 * apart: they have their originals' ids, and must not pass for them.
 *
 * @param originals the most recently heard comes last
 * @param since when this node began to listen
 */
public record Contacts(
    Map<ProcessId, Contact> originals, Map<ProcessId, Contact> copies, long since) {
  static final Contacts NONE = new Contacts(Map.of(), Map.of(), 0);

  private static final int MAX = 64;

  Contacts with(Contact contact) {
    return contact.hello().credentials().copy()
        ? new Contacts(originals, plus(copies, contact), since)
        : new Contacts(plus(originals, contact), copies, since);
  }

  Contacts without(Predicate<Hello> gone) {
    return new Contacts(minus(originals, gone), minus(copies, gone), since);
  }

  /** What was last heard from the same process, on the same kind of files. */
  @Nullable Contact before(Hello hello) {
    return (hello.credentials().copy() ? copies : originals).get(hello.sender());
  }

  Stream<Contact> all() {
    return Stream.concat(originals.values().stream(), copies.values().stream());
  }

  /** Whether this node has listened long enough, and not heard the process on its own files. */
  public boolean isSilent(ProcessId process, Peers peers) {
    Contact contact = originals.get(process);
    return !peers.isRecent(since) && (contact == null || !peers.isRecent(contact));
  }

  /** A running process that asks for that one's vote. */
  public Optional<Hello> successorOf(ProcessId process, Peers peers) {
    return originals.values().stream()
        .filter(peers::isRecent)
        .map(Contact::hello)
        .filter(hello -> hello.credentials().successor() && hello.confirmed())
        .filter(
            hello ->
                hello.sender().name().equals(process.name()) && !hello.sender().equals(process))
        .min(Comparator.comparingLong(hello -> hello.sender().disk()));
  }

  private static Map<ProcessId, Contact> plus(Map<ProcessId, Contact> known, Contact contact) {
    var more = new LinkedHashMap<>(known);
    more.remove(contact.hello().sender());
    more.put(contact.hello().sender(), contact);
    if (more.size() > MAX) {
      more.remove(more.keySet().iterator().next());
    }
    return more;
  }

  private static Map<ProcessId, Contact> minus(
      Map<ProcessId, Contact> known, Predicate<Hello> gone) {
    var fewer = new LinkedHashMap<>(known);
    fewer.values().removeIf(contact -> gone.test(contact.hello()));
    return fewer;
  }
}
