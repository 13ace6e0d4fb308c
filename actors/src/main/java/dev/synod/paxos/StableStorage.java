package dev.synod.paxos;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import org.apache.pekko.actor.typed.javadsl.ActorContext;

/** One layer's place in Pekko Persistence, where the book's {@code store} writes. */
public interface StableStorage {
  /** Storage that keeps every event, which suits a test. No two layers may share an id. */
  static StableStorage of(String persistenceId, String journalPluginId, String snapshotPluginId) {
    record Plain(String persistenceId, String journalPluginId, String snapshotPluginId)
        implements StableStorage {}
    return new Plain(persistenceId, journalPluginId, snapshotPluginId);
  }

  String persistenceId();

  String journalPluginId();

  String snapshotPluginId();

  /** The plugins' settings, where the actor system's own configuration lacks them. */
  default Config pluginConfig() {
    return ConfigFactory.empty();
  }

  /** The layer has begun a write. */
  default void storing() {}

  /** That write is durable. */
  default void stored() {}

  /** The layer has saved a snapshot, and needs no event up to this number any more. */
  default void snapshotted(ActorContext<?> layer, long sequenceNr) {}

  /** The layer has stopped. */
  default void closed() {}
}
