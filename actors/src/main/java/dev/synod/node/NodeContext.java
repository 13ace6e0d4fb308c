package dev.synod.node;

import dev.synod.core.Tuning;
import dev.synod.log.SharedRoom;
import dev.synod.roster.Directory;
import dev.synod.storage.StorageMonitor;
import dev.synod.storage.Store;
import org.apache.pekko.actor.typed.DispatcherSelector;

/** What the actors of one node share. */
record NodeContext(
    Environment environment,
    Directory directory,
    StorageMonitor monitor,
    Groups groups,
    SharedRoom logRoom) {

  Tuning tuning() {
    return directory.settings().tuning();
  }

  /** The node id is part of each persistence id, so that voters can share one database. */
  Store store(String layer, String group) {
    String id =
        String.join("/", "synod", directory.settings().nodeId().orElseThrow(), layer, group);
    return new Store(id, environment.plugins(), environment.dispatchers().protocol(), monitor);
  }

  DispatcherSelector protocolDispatcher() {
    return DispatcherSelector.fromConfig(environment.dispatchers().protocol());
  }

  DispatcherSelector controlDispatcher() {
    return DispatcherSelector.fromConfig(environment.dispatchers().control());
  }
}
