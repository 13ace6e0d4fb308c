package dev.synod.internal.membership;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.synod.internal.Encoded;
import dev.synod.paxos.Configuration;
import dev.synod.paxos.ProcessId;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The voters and the groups of one cluster: the state of the roster machine.
 *
 * <p>A change has three steps. It is <i>proposed</i>, and the newcomer fetches the state. It is
 * <i>committed</i> as the last configuration, and each group decides a stop marker. It is
 * <i>finished</i> once a majority of the new voters has stored every group's marker.
 *
 * @param cluster a hash of the founding voters and their disks, never 0
 * @param version counts the changes to this record
 * @param configurations all there have been, by number
 * @param changing whether the last configuration is committed but not finished
 * @param addresses where voters were when they were added
 * @param groups by {@link GroupIds id}, the number of the configuration that each started in
 * @param deletions how many machines have been deleted, which is all that is kept of them
 */
public record Roster(
    long cluster,
    long version,
    List<Configuration> configurations,
    boolean changing,
    Optional<Configuration> proposed,
    Map<String, String> addresses,
    Map<String, Integer> groups,
    long deletions)
    implements Encoded {

  public static final String ROSTER_GROUP = "synod.roster";
  public static final String DECISIONS_GROUP = "synod.decisions";
  public static final String LEASES_GROUP = "synod.leases";

  /** With names of at most 128 bytes, the roster always fits in one message. */
  public static final int MAX_GROUPS = 1024;

  public Roster {
    if (configurations.size() < (changing ? 2 : 1)) {
      throw new IllegalArgumentException("A roster lacks its configurations");
    }
    addresses = Collections.unmodifiableMap(new TreeMap<>(addresses));
    groups = Collections.unmodifiableNavigableMap(copyOf(groups));
  }

  /** It takes linear time for a map that is in order already. */
  static NavigableMap<String, Integer> copyOf(Map<String, Integer> groups) {
    var copy = new TreeMap<String, Integer>();
    copy.putAll(groups);
    return copy;
  }

  public static Roster founding(List<ProcessId> voters) {
    var first = new Configuration(0, voters);
    String identity =
        first.voters().stream()
            .map(v -> v.name() + '=' + v.disk())
            .collect(Collectors.joining(","));
    long hash = UUID.nameUUIDFromBytes(identity.getBytes(UTF_8)).getMostSignificantBits();
    var builtIn = Map.of(ROSTER_GROUP, 0, DECISIONS_GROUP, 0, LEASES_GROUP, 0);
    return new Roster(hash | 1, 0, List.of(first), false, Optional.empty(), Map.of(), builtIn, 0);
  }

  /** Whether Synod cannot do without the group. */
  public static boolean isBuiltIn(String group) {
    return group.equals(ROSTER_GROUP)
        || group.equals(DECISIONS_GROUP)
        || group.equals(LEASES_GROUP);
  }

  /** The id of the group that has this name now. */
  public Optional<String> idOf(String name) {
    return Optional.ofNullable(((NavigableMap<String, Integer>) groups).ceilingKey(name))
        .filter(id -> GroupIds.nameOf(id).equals(name));
  }

  /**
   * Whether a group that once existed is gone. A roster from before its creation lacks it too, but
   * has not counted more deletions than the group's generation.
   */
  public boolean hasDeleted(String id) {
    return GroupIds.generationOf(id) < deletions && !groups.containsKey(id);
  }

  /** The names of all but the built-in groups, in order. */
  public List<String> machines() {
    return groups.keySet().stream().filter(id -> !isBuiltIn(id)).map(GroupIds::nameOf).toList();
  }

  public boolean isFull() {
    return groups.size() >= MAX_GROUPS;
  }

  public Configuration latest() {
    return configurations.get(configurations.size() - 1);
  }

  /** The configurations that some group may still be deciding in, oldest first. */
  public List<Configuration> inForce() {
    return configurations.subList(
        configurations.size() - (changing ? 2 : 1), configurations.size());
  }

  public Configuration firstConfigurationOf(String group) {
    return configurations.get(Objects.requireNonNull(groups.get(group), group));
  }

  /** All who keep the logs: the voters, and any about to become one. */
  public List<ProcessId> members() {
    return Stream.concat(inForce().stream(), proposed.stream())
        .flatMap(configuration -> configuration.voters().stream())
        .distinct()
        .toList();
  }

  public Optional<Configuration> target() {
    return changing ? Optional.of(latest()) : proposed;
  }

  public String clusterName() {
    return Long.toHexString(cluster);
  }
}
