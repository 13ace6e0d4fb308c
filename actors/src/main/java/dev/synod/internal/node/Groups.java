package dev.synod.internal.node;

import dev.synod.internal.client.CallContext;
import dev.synod.internal.membership.ChangeProgress;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.discovery.Peers;
import dev.synod.internal.membership.discovery.View;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The groups that this node keeps or calls, by name. Thread-safe. */
final class Groups {
  private final Peers directory;
  private final CallContext calls;
  private final Map<String, Group> byName = new ConcurrentHashMap<>();
  private @Nullable String closedBecause;

  Groups(Peers directory, CallContext calls) {
    this.directory = directory;
    this.calls = calls;
  }

  @Nullable Group find(String name) {
    return byName.get(name);
  }

  synchronized Group named(String name) {
    Group group = byName.computeIfAbsent(name, unused -> new Group(name, directory, calls));
    if (closedBecause != null) {
      group.client.close(closedBecause);
    }
    return group;
  }

  List<Group> all() {
    return byName.values().stream().sorted(Comparator.comparing(group -> group.name)).toList();
  }

  List<String> withMachine() {
    return all().stream().filter(g -> g.machine() != null).map(group -> group.name).toList();
  }

  /** The readiness of the least ready group in the roster. */
  ChangeProgress readiness() {
    View view = directory.view();
    if (!view.keepsLogs() || !view.cleared()) {
      return ChangeProgress.NONE;
    }
    Roster roster = view.roster().orElseThrow();
    if (roster.target().isEmpty()) {
      return ChangeProgress.NONE;
    }
    boolean caughtUp = true;
    // A roster that lacks a configuration may lack groups that have yet to reach it.
    int configuration = roster.latest().number();
    for (String name : roster.groups().keySet()) {
      ChangeProgress one = named(name).gauges.readiness();
      caughtUp &= one.caughtUp();
      configuration = Math.min(configuration, one.configuration());
    }
    return new ChangeProgress(caughtUp, configuration);
  }

  synchronized void close(String reason) {
    closedBecause = reason;
    all().forEach(group -> group.client.close(reason));
  }
}
