package dev.synod.benchmarks.node;

import dev.synod.benchmarks.peers.AeronAdapter;
import dev.synod.benchmarks.peers.FloorAdapter;
import dev.synod.benchmarks.peers.JRaftAdapter;
import dev.synod.benchmarks.peers.RatisAdapter;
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

  Adapter start(Member member) throws IOException {
    return switch (this) {
      case SYNOD -> new SynodAdapter(member);
      case AERON -> new AeronAdapter(member);
      case JRAFT, JRAFT_ROCKSDB -> new JRaftAdapter(member, this == JRAFT);
      case RATIS, RATIS_DEFAULT_TIMEOUTS -> new RatisAdapter(member, this == RATIS);
      case FLOOR -> new FloorAdapter(member);
    };
  }
}
