package dev.synod.internal.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.discovery.Contact;
import dev.synod.internal.membership.discovery.Hello;
import dev.synod.internal.membership.discovery.Peers;
import dev.synod.internal.membership.discovery.View;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Whether a voter can stand in for another in all its groups. A rollout should halt at a node that
 * cannot. But trouble that every voter has is no reason to take them all out of service.
 */
final class Readiness {
  /** Hellos take this many progress intervals to show whether the others are in trouble too. */
  private static final int INTERVALS_OF_GRACE = 3;

  private final Groups groups;
  private final Peers peers;

  Readiness(Groups groups, Peers peers) {
    this.groups = groups;
    this.peers = peers;
  }

  /** Why this voter is not ready. */
  Optional<String> obstacle() {
    View view = peers.view();
    if (!view.keepsLogs()) {
      return Optional.empty();
    }
    long graceBegan =
        peers.now() - INTERVALS_OF_GRACE * peers.settings().tuning().progressInterval().toNanos();
    for (String id : view.roster().orElseThrow().groups().keySet()) {
      Group group = groups.find(id);
      Optional<String> trouble = group == null ? Optional.empty() : group.gauges.trouble();
      if (group != null && trouble.isPresent()) {
        if (!group.gauges.servedAfter(graceBegan) && isServedElsewhere(view, group.name)) {
          return Optional.of(
              "\"%s\" is served by other voters, but not by this one. %s"
                  .formatted(group.name, trouble.get()));
        }
      } else if (group != null && group.inherited && group.gauges.isStarting()) {
        // A machine that is new starts on all voters at once, and has nothing to recover.
        return Optional.of("\"%s\" is recovering or catching up.".formatted(group.name));
      }
    }
    return groups.named(Roster.ROSTER_GROUP).inherited
        ? Optional.empty()
        : Optional.of("It is starting.");
  }

  /**
   * For Hellos: of the groups that any voter is in trouble with, those that this one cannot serve.
   */
  List<Integer> unserved() {
    Set<Integer> troubledElsewhere =
        otherVoters(peers.view())
            .flatMap(hello -> hello.unserved().stream())
            .collect(Collectors.toSet());
    return groups.each().stream()
        .filter(
            group ->
                group.gauges.trouble().isPresent()
                    || (group.machine() == null
                        && !troubledElsewhere.isEmpty()
                        && troubledElsewhere.contains(keyOf(group.name))))
        .map(group -> keyOf(group.name))
        .sorted()
        .toList();
  }

  private boolean isServedElsewhere(View view, String group) {
    return otherVoters(view).anyMatch(hello -> !hello.unserved().contains(keyOf(group)));
  }

  private Stream<Hello> otherVoters(View view) {
    return view.members().stream()
        .map(view.contacts()::get)
        .filter(contact -> contact != null && peers.isRecent(contact))
        .map(Contact::hello);
  }

  /** The names of all groups would not fit in a Hello beside the roster. */
  private static int keyOf(String group) {
    return UUID.nameUUIDFromBytes(group.getBytes(UTF_8)).hashCode();
  }
}
