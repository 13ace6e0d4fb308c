package dev.synod.internal.membership.discovery;

import dev.synod.internal.membership.identity.VoterIdentity;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Why nodes that were heard from cannot be worked with. Each is logged once while it lasts. */
final class Complaints {
  private static final Logger LOG = LoggerFactory.getLogger(Complaints.class);
  private static final int MAX = 64;

  private final Peers peers;
  private final Map<String, Long> heardAt = new LinkedHashMap<>();

  Complaints(Peers peers) {
    this.peers = peers;
  }

  Optional<String> first() {
    return heardAt.entrySet().stream()
        .filter(complaint -> peers.isRecent(complaint.getValue()))
        .map(Map.Entry::getKey)
        .findFirst();
  }

  void foreign(Hello hello, VoterIdentity identity) {
    String voter = "Voter %s at %s".formatted(hello.sender(), hello.address());
    if (hello.cluster() != identity.cluster()) {
      add(
          "%s belongs to cluster %x, but this node to cluster %x. Check synod.voters and the data directories. A client must restart to join another cluster."
              .formatted(voter, hello.cluster(), identity.cluster()));
    } else if (hello.lineage().descendsFrom(identity.lineage())) {
      add(
          "%s has gone on without this node, from copies of the directories or after a repair. If that is the cluster to keep, move this directory away, since it may hold acknowledged writes that the others lack, start on an empty one, and add this node again."
              .formatted(voter));
    } else {
      add(
          "%s runs on a directory that was left behind when this cluster was moved or repaired, or on a copy of one. Stop it."
              .formatted(voter));
    }
  }

  void incompatible(Hello hello) {
    add(
        "Voter %s at %s speaks version %d of Synod's protocol, and this node version %d. They are too far apart: upgrade through the releases between."
            .formatted(
                hello.sender(),
                hello.address(),
                hello.protocol().speaks(),
                ProtocolVersion.CURRENT.speaks()));
  }

  void outdated(String address) {
    add(
        "The node at %s runs a release of Synod from before format 2, which cannot work with this one. Stop it and upgrade it, as CHANGELOG.md describes. Nothing is lost."
            .formatted(address));
  }

  private void add(String text) {
    peers.countDropped();
    heardAt.values().removeIf(time -> !peers.isRecent(time));
    if (heardAt.containsKey(text)) {
      heardAt.put(text, peers.now());
    } else if (heardAt.size() < MAX) {
      heardAt.put(text, peers.now());
      LOG.error("{}", text);
    }
  }
}
