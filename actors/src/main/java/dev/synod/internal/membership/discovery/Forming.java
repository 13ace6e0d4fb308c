package dev.synod.internal.membership.discovery;

import dev.synod.internal.membership.Lineage;
import dev.synod.internal.membership.NodeSettings;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.identity.VoterIdentity;
import dev.synod.internal.membership.identity.VoterIdentity.Change;
import dev.synod.internal.membership.identity.VoterIdentity.LineageEntered;
import dev.synod.internal.membership.identity.VoterIdentity.RosterStored;
import dev.synod.paxos.ProcessId;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * How a voter comes by its first roster. It needs every founder, because with a mere majority two
 * rosters could each be formed, around a disk that was wiped in between.
 *
 * <p>A founder stores the roster of the disks that answer it, and stores another if one of them
 * changes. It confirms a roster once all have said that they hold it, in answer to a question that
 * it asked after its own last store. So no two founders confirm different rosters: the one that
 * stored last would have heard the other name the roster which that one then kept.
 */
final class Forming {
  /** It takes this many wiped founders at once to overlook a cluster that has grown. */
  private static final int FOUNDERS_THAT_NEED_NOT_LISTEN = 3;

  /** A cluster greets each of its voters once in a progress interval. */
  private static final int INTERVALS_OF_LISTENING = 2;

  private final Peers peers;
  private final NodeSettings settings;
  private final long incarnation;
  private final long startedAt;

  /** For each id, the answer to the latest question since the last store. */
  private final Map<String, Hello> answers = new TreeMap<>();

  private final Set<String> everAnswered = new HashSet<>();
  private long storedAt;

  /** When a cluster last greeted this node as one of its voters. */
  private OptionalLong expectedAt = OptionalLong.empty();

  Forming(Peers peers, long incarnation) {
    this.peers = peers;
    this.incarnation = incarnation;
    settings = peers.settings();
    startedAt = peers.now();
    storedAt = startedAt;
  }

  /** Returns whether the sender has news, which counts only once it comes in an answer. */
  boolean hear(Hello hello) {
    String id = hello.sender().name();
    boolean expected = hello.confirmed() && hello.addresses().containsKey(ownId());
    if (expected) {
      expectedAt = OptionalLong.of(peers.now());
    } else if (!settings.voters().containsKey(id) || id.equals(ownId())) {
      return false;
    }
    Hello last = answers.get(id);
    if (hello.answers() != incarnation) {
      return last == null
          || !last.sender().equals(hello.sender())
          || last.cluster() != hello.cluster()
          || last.confirmed() != hello.confirmed();
    }
    if (hello.askedAt() - (last == null ? storedAt : last.askedAt()) >= 0) {
      answers.put(id, hello);
      everAnswered.add(id);
    }
    return false;
  }

  void stored() {
    answers.clear();
    storedAt = peers.now();
  }

  Optional<Change> nextStep(ProcessId self, VoterIdentity identity) {
    for (Hello hello : answers.values()) {
      if (hello.confirmed() && hello.roster().isPresent() && settings.mayJoin(hello.configured())) {
        return Optional.of(
            hello.lineage().equals(Lineage.FIRST)
                ? new RosterStored(hello.roster().get(), true)
                : new LineageEntered(hello.lineage(), hello.roster().get(), identity.place()));
      }
    }
    if (isListening()
        || !answers.keySet().containsAll(otherFounders())
        || answers.values().stream().anyMatch(this::disagrees)
        || hasHistory(identity)) {
      return Optional.empty();
    }
    var founders = Stream.concat(Stream.of(self), answers.values().stream().map(Hello::sender));
    Roster roster = Roster.founding(founders.toList());
    if (roster.cluster() != identity.cluster()) {
      return Optional.of(new RosterStored(roster, false));
    }
    return answers.values().stream().allMatch(hello -> hello.cluster() == roster.cluster())
        ? Optional.of(new RosterStored(roster, true))
        : Optional.empty();
  }

  /** Why the roster has not formed yet. */
  String obstacle(VoterIdentity identity) {
    for (Hello hello : answers.values()) {
      if (!hello.confirmed() && disagrees(hello)) {
        return "Voter %s lists the voters %s, and this node %s. Make synod.voters the same on all, and restore all or none."
            .formatted(hello.sender(), hello.configured(), settings.founding());
      }
      if (!settings.mayJoin(hello.configured())) {
        return "This node was restored from backup %s, and voter %s was not. Restore all voters from one file, or empty this node's directory."
            .formatted(settings.backup(), hello.sender());
      }
    }
    List<String> missing =
        otherFounders().stream().filter(id -> !everAnswered.contains(id)).toList();
    if (identity.successor() && (!missing.isEmpty() || hasHistory(identity))) {
      return "This node has lost its files, and waits to hear from a voter of its cluster. If there is none left, restore a backup, or empty every data directory to start afresh.";
    }
    if (!missing.isEmpty()) {
      return "A new cluster forms once all its voters are up. Waiting for %s.".formatted(missing);
    }
    if (hasHistory(identity)) {
      return "Half of the voters or more have lost their files, and no cluster is formed in place of theirs. Restore a backup, or empty every data directory to start afresh.";
    }
    return isListening()
        ? "Listening for a cluster that lists this node, before founding a new one."
        : "Waiting for all voters to store the roster.";
  }

  private boolean isListening() {
    long enough = INTERVALS_OF_LISTENING * settings.tuning().progressInterval().toNanos();
    return expectedAt.stream().anyMatch(peers::isRecent)
        || (settings.voters().size() < FOUNDERS_THAT_NEED_NOT_LISTEN
            && peers.now() - startedAt < enough);
  }

  /** Founders whose files were damaged may have held a cluster, which an empty one would hide. */
  private boolean hasHistory(VoterIdentity identity) {
    long successors = answers.values().stream().filter(h -> h.credentials().successor()).count();
    return 2 * (successors + (identity.successor() ? 1 : 0)) >= settings.voters().size();
  }

  private boolean disagrees(Hello hello) {
    return !hello.configured().equals(settings.founding());
  }

  private List<String> otherFounders() {
    return settings.voters().keySet().stream().filter(id -> !id.equals(ownId())).toList();
  }

  private String ownId() {
    return settings.nodeId().orElseThrow();
  }
}
