package dev.synod.internal.storage;

import com.typesafe.config.Config;
import dev.synod.paxos.StableStorage;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Adapter;

/**
 * One actor's place in stable storage.
 *
 * @param dispatcher where the actors that look after it run
 */
public record Store(
    String persistenceId, Plugins plugins, String dispatcher, StorageMonitor monitor)
    implements StableStorage {
  /** The node id is part of each persistence id, so that voters can share one database. */
  public static String idOf(String nodeId, String layer, String group) {
    return String.join("/", "synod", nodeId, layer, group);
  }

  /** Another place in the same storage. No group's name holds a tab, so it is nobody else's. */
  public Store sibling(String suffix) {
    return new Store(persistenceId + "\t" + suffix, plugins, dispatcher, monitor);
  }

  @Override
  public String journalPluginId() {
    return plugins.journal();
  }

  @Override
  public String snapshotPluginId() {
    return plugins.snapshotStore();
  }

  @Override
  public Config pluginConfig() {
    return plugins.config();
  }

  @Override
  public void storing() {
    monitor.began(persistenceId);
  }

  @Override
  public void stored() {
    monitor.stored(persistenceId);
  }

  @Override
  public void snapshotted(ActorContext<?> layer, long sequenceNr) {
    Adapter.actorOf(layer, HistoryCleaner.props(this, sequenceNr), HistoryCleaner.name(sequenceNr));
  }

  @Override
  public void closed() {
    monitor.ended(persistenceId);
  }
}
