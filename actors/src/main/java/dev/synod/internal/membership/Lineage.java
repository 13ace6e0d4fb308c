package dev.synod.internal.membership;

import dev.synod.paxos.Configuration;
import dev.synod.paxos.ProcessId;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/**
 * Which line of descent a cluster is in. A new one begins whenever voters that are no intact
 * majority regroup: copies of the directories, or half of the voters. Messages never cross between
 * lineages, so the originals, should they still run, are safe from their copies.
 *
 * @param ids of the latest lineages, this one last. The cluster's first has none.
 * @param through the latest configuration at the regrouping. Until a later one is in force, only
 *     the participants decide, and it takes all of them.
 */
public record Lineage(List<Long> ids, int through, List<Participant> participants) {
  public static final Lineage FIRST = new Lineage(List.of(), -1, List.of());

  private static final int IDS_KEPT = 32;

  /** A process, on the very files with which it regrouped. */
  public record Participant(ProcessId process, long place) {}

  public long id() {
    return ids.isEmpty() ? 0 : ids.get(ids.size() - 1);
  }

  /** Each participant works this out for itself, and all arrive at one id. */
  public Lineage next(Roster roster, List<Participant> regrouped) {
    int latest = roster.latest().number();
    List<String> names =
        regrouped.stream()
            .map(p -> p.process().name() + '=' + p.process().disk() + '@' + p.place())
            .sorted()
            .toList();
    String identity = roster.cluster() + "/" + id() + "/" + latest + names;
    var longer = new ArrayList<>(ids.subList(Math.max(0, ids.size() - IDS_KEPT), ids.size()));
    longer.add(
        UUID.nameUUIDFromBytes(identity.getBytes(StandardCharsets.UTF_8)).getMostSignificantBits()
            | 1);
    return new Lineage(List.copyOf(longer), latest, regrouped);
  }

  public boolean descendsFrom(Lineage other) {
    return id() != other.id() && (other.id() == 0 || ids.contains(other.id()));
  }

  public boolean isChildOf(Lineage other) {
    return !ids.isEmpty() && (ids.size() == 1 ? 0 : ids.get(ids.size() - 2)) == other.id();
  }

  /** Whether the voters have yet to move on from the regrouping to an ordinary configuration. */
  public boolean governs(Configuration configuration) {
    return configuration.number() <= through;
  }

  /** Who decides for that configuration. */
  public Configuration acting(Configuration configuration) {
    if (!governs(configuration)) {
      return configuration;
    }
    List<ProcessId> voters =
        participants.stream().map(Participant::process).filter(configuration::contains).toList();
    return new Configuration(configuration.number(), voters, true);
  }

  /** Who decides for each configuration in force. */
  public List<Configuration> acting(Roster roster) {
    return roster.inForce().stream().map(this::acting).toList();
  }

  /** All who have a say in any configuration in force. */
  public List<ProcessId> voters(Roster roster) {
    return acting(roster).stream().flatMap(c -> c.voters().stream()).distinct().toList();
  }
}
