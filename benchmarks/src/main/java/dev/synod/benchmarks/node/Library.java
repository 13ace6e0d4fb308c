package dev.synod.benchmarks.node;

import dev.synod.benchmarks.peers.AeronReplica;
import dev.synod.benchmarks.peers.FloorReplica;
import dev.synod.benchmarks.peers.JRaftReplica;
import dev.synod.benchmarks.peers.RatisReplica;
import java.io.IOException;

/** What a node can run. */
public enum Library {
  SYNOD("Synod"),
  AERON("Aeron"),
  JRAFT("SOFAJRaft"),
  JRAFT_ROCKSDB("SOFAJRaft (RocksDB)"),
  RATIS("Ratis"),
  RATIS_DEFAULT_TIMEOUTS("Ratis (default timeouts)"),
  FLOOR("Floor");

  private final String title;

  Library(String title) {
    this.title = title;
  }

  public String title() {
    return title;
  }

  Replica start(Member member) throws IOException {
    return switch (this) {
      case SYNOD -> new SynodReplica(member);
      case AERON -> new AeronReplica(member);
      case JRAFT, JRAFT_ROCKSDB -> new JRaftReplica(member, this == JRAFT);
      case RATIS, RATIS_DEFAULT_TIMEOUTS -> new RatisReplica(member, this == RATIS);
      case FLOOR -> new FloorReplica(member);
    };
  }
}
