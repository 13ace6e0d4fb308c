package dev.synod.internal.membership;

import dev.synod.internal.Tuning;
import dev.synod.internal.protocol.Network;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.stream.Stream;

/**
 * Who this node is. Addresses mean something only to the {@link Network}.
 *
 * @param nodeId absent on a client
 * @param voters the address of each voter, by id
 * @param backup the id of the one that this voter was restored from, or empty
 */
public record NodeSettings(
    Optional<String> nodeId,
    String address,
    SortedMap<String, String> voters,
    Tuning tuning,
    String backup) {
  private static final String RESTORED = "restored from backup ";

  public NodeSettings(
      Optional<String> nodeId, String address, SortedMap<String, String> voters, Tuning tuning) {
    this(nodeId, address, voters, tuning, "");
  }

  /** What founders must agree on: the ids of the voters, and then the backup if there is one. */
  public List<String> founding() {
    return Stream.concat(
            voters.keySet().stream(),
            backup.isEmpty() ? Stream.empty() : Stream.of(RESTORED + backup))
        .toList();
  }

  /**
   * A restored voter holds the start of a history, so it may join only a cluster with that start.
   */
  public boolean mayJoin(List<String> peersFounding) {
    return backup.isEmpty() || peersFounding.contains(RESTORED + backup);
  }
}
