package dev.synod.internal.node;

import dev.synod.status.NodeStatus;
import dev.synod.status.NodeStatus.Role;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What its peers say of themselves to a voter whose storage is damaged. */
record Witnesses(Set<String> asked, List<NodeStatus> answers) {
  /** Whether the sound ones meet every majority, and so hold whatever was acknowledged. */
  boolean holdAllWithout(String self) {
    List<NodeStatus> sound = answers.stream().filter(Witnesses::isSound).toList();
    if (sound.stream().map(NodeStatus::clusterId).distinct().count() != 1) {
      return false;
    }
    // A file may list only some of today's voters. For those, a peer's readiness has to speak.
    boolean working = sound.stream().anyMatch(NodeStatus::ready);
    Predicate<String> holds =
        id ->
            asked.contains(id)
                ? sound.stream().anyMatch(peer -> peer.nodeId().equals(Optional.of(id)))
                : working && !id.equals(self);
    return sound.stream()
        .flatMap(peer -> Stream.of(peer.voters(), peer.changingTo()))
        .allMatch(voters -> 2 * voters.stream().filter(holds).count() >= voters.size());
  }

  /** The last storage error stays on show until the next write, which an idle voter never makes. */
  private static boolean isSound(NodeStatus peer) {
    return peer.clusterId().isPresent()
        && (peer.role() == Role.VOTER || peer.role() == Role.STARTING)
        && (peer.ready() || peer.storageError().isEmpty());
  }
}
