package dev.synod.internal.node;

import dev.synod.internal.client.CallContext;
import dev.synod.internal.membership.discovery.Peers;
import dev.synod.internal.storage.StorageMonitor;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The groups that this node keeps or calls, by name. Thread-safe. */
final class Groups {
  private final Peers peers;
  private final CallContext calls;
  private final StorageMonitor monitor;
  private final Map<String, Group> byName = new ConcurrentHashMap<>();
  private final Map<String, RuntimeException> refusedInits = new HashMap<>();
  private @Nullable String closedBecause;

  Groups(Peers peers, CallContext calls, StorageMonitor monitor) {
    this.monitor = monitor;
    this.peers = peers;
    this.calls = calls;
  }

  @Nullable Group find(String name) {
    return byName.get(name);
  }

  synchronized Group named(String name) {
    Group group = byName.computeIfAbsent(name, unused -> new Group(name, peers, calls, monitor));
    Optional.ofNullable(refusedInits.remove(name)).ifPresent(group.gauges::refused);
    if (closedBecause != null) {
      group.client.close(closedBecause);
    }
    return group;
  }

  /** A refused init makes no group. It shows once there is one, as when other voters run it. */
  synchronized void refused(String name, RuntimeException init) {
    Group group = byName.get(name);
    if (group == null) {
      refusedInits.put(name, init);
    } else {
      group.gauges.refused(init);
    }
  }

  List<Group> all() {
    return byName.values().stream().sorted(Comparator.comparing(group -> group.name)).toList();
  }

  /** In no particular order. */
  Collection<Group> each() {
    return byName.values();
  }

  List<String> withMachine() {
    return all().stream().filter(g -> g.machine() != null).map(group -> group.name).toList();
  }

  synchronized void close(String reason) {
    closedBecause = reason;
    all().forEach(group -> group.client.close(reason));
  }
}
