package dev.synod.internal.protocol;

import dev.synod.status.NodeStatus;
import java.util.Optional;

/** The fair-loss link between nodes: it may lose, repeat, delay and reorder, and never blocks. */
@FunctionalInterface
public interface Network {
  void send(String address, Envelope envelope);

  /** What carries messages to this address now, if this network has more than one way. */
  default Optional<NodeStatus.Route> routeTo(String address) {
    return Optional.empty();
  }
}
