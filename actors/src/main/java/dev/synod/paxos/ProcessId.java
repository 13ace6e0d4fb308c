package dev.synod.paxos;

import java.util.Optional;

/**
 * A process of the book: a node id together with one disk. A node that lost its disk is another
 * process, so empty storage can never pass for a voter's memory.
 */
public record ProcessId(String name, long disk) {
  /** No process: the leader of epoch 0, and the sender of a client's messages. */
  public static final ProcessId NOBODY = new ProcessId("", 0);

  public Optional<String> nodeId() {
    return equals(NOBODY) ? Optional.empty() : Optional.of(name);
  }

  @Override
  public String toString() {
    return nodeId().orElse("nobody");
  }
}
