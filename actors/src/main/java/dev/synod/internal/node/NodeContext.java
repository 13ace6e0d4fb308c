package dev.synod.internal.node;

import dev.synod.internal.Tuning;
import dev.synod.internal.client.CallContext;
import dev.synod.internal.membership.discovery.Peers;
import dev.synod.internal.storage.StorageMonitor;
import dev.synod.internal.storage.Store;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.pekko.actor.typed.DispatcherSelector;

/** What the actors of one node share. */
record NodeContext(
    Environment environment,
    CallContext calls,
    Peers peers,
    StorageMonitor monitor,
    Groups groups,
    AtomicLong backlogs) {

  Tuning tuning() {
    return peers.settings().tuning();
  }

  Store store(String layer, String group) {
    String id = Store.idOf(peers.settings().nodeId().orElseThrow(), layer, group);
    return new Store(id, environment.plugins(), environment.dispatchers().protocol(), monitor);
  }

  DispatcherSelector protocolDispatcher() {
    return DispatcherSelector.fromConfig(environment.dispatchers().protocol());
  }

  DispatcherSelector controlDispatcher() {
    return DispatcherSelector.fromConfig(environment.dispatchers().control());
  }
}
