package dev.synod.testkit;

import dev.synod.core.Configuration;
import dev.synod.core.Epoch;
import dev.synod.core.ProcessId;
import dev.synod.core.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/** What all processes together have proposed, written, accepted and decided in one group. */
final class GroupLedger {
  private record Written(Value value, Set<ProcessId> acceptedBy) {}

  private final SimulatedCluster cluster;
  private final String group;
  private final Map<Long, ProcessId> leaders = new HashMap<>();
  private final Set<Configuration> configurations = new LinkedHashSet<>();
  private final Map<Long, List<Value>> proposed = new HashMap<>();

  /** By slot, then by epoch. */
  private final Map<Long, NavigableMap<Long, Written>> written = new HashMap<>();

  private final Map<Long, Value> decided = new HashMap<>();

  GroupLedger(SimulatedCluster cluster, String group) {
    this.cluster = cluster;
    this.group = group;
  }

  void configured(Configuration configuration) {
    if (configurations.add(configuration) && configuration.number() > 0) {
      cluster.count("stop marker passed");
    }
    if (configurations.stream().filter(c -> c.number() == configuration.number()).count() > 1) {
      cluster.violate("%s has two sets of voters: %s", group, configurations);
    }
  }

  boolean shareConfiguration(long ets, long other) {
    return configurationOf(ets).owns(other);
  }

  void started(Epoch epoch) {
    ProcessId earlier = leaders.putIfAbsent(epoch.timestamp(), epoch.leader());
    if (earlier == null) {
      cluster.count("epoch");
    } else if (!earlier.equals(epoch.leader())) {
      cluster.violate(
          "EC1: epoch %d of %s has two leaders, %s and %s",
          epoch.timestamp(), group, earlier, epoch.leader());
    }
  }

  void proposed(long slot, Value value) {
    proposed.computeIfAbsent(slot, unused -> new ArrayList<>()).add(value);
  }

  void wrote(long ets, long slot, Value value) {
    var epochs = written.computeIfAbsent(slot, unused -> new TreeMap<>());
    Written earlier = epochs.putIfAbsent(ets, new Written(value, new HashSet<>()));
    if (earlier != null) {
      if (!earlier.value().equals(value)) {
        cluster.violate("EPC2: epoch %d of %s writes two values in slot %d", ets, group, slot);
      }
      return;
    }
    if (value.equals(Value.NO_OP)) {
      cluster.count("gap filled with a no-op");
    } else if (!proposed.getOrDefault(slot, List.of()).contains(value)) {
      cluster.violate("EPC1, LUC2: nobody proposed %s for slot %d of %s", value, slot, group);
    }
    if (epochs.size() > 1) {
      cluster.count("slot written in a second epoch");
    }
    checkLockIn(slot, epochs);
  }

  void accepted(ProcessId acceptor, long ets, long slot) {
    var epochs = written.getOrDefault(slot, Collections.emptyNavigableMap());
    Written write = epochs.get(ets);
    if (write == null) {
      cluster.violate(
          "%s accepts slot %d of %s, unwritten in epoch %d", acceptor, slot, group, ets);
    } else if (write.acceptedBy().add(acceptor)) {
      checkLockIn(slot, epochs);
    }
  }

  /** Once a majority has accepted a value, every later epoch of those voters writes that one. */
  private void checkLockIn(long slot, NavigableMap<Long, Written> epochs) {
    if (epochs.size() == 1) {
      return;
    }
    epochs.forEach(
        (ets, write) -> {
          for (var later : epochs.tailMap(ets, false).entrySet()) {
            if (hasMajority(ets, write)
                && shareConfiguration(ets, later.getKey())
                && !later.getValue().value().equals(write.value())) {
              cluster.violate(
                  "EPC4: a majority accepted %s for slot %d of %s in epoch %d, but epoch %d writes %s",
                  write.value(), slot, group, ets, later.getKey(), later.getValue().value());
            }
          }
        });
  }

  void decided(String process, long slot, Value value) {
    Value earlier = decided.putIfAbsent(slot, value);
    if (earlier == null) {
      cluster.count("slot decided");
      cluster.simulation.trace().mix(value.commands().hashCode());
      if (written.getOrDefault(slot, Collections.emptyNavigableMap()).entrySet().stream()
          .noneMatch(
              w -> w.getValue().value().equals(value) && hasMajority(w.getKey(), w.getValue()))) {
        cluster.violate(
            "LUC2: %s decides %s for slot %d of %s, which no majority accepted",
            process, value, slot, group);
      }
    } else if (!earlier.equals(value)) {
      cluster.violate(
          "EPC2, LUC3: %s decides %s for slot %d of %s, after %s was decided",
          process, value, slot, group, earlier);
    }
  }

  private boolean hasMajority(long ets, Written write) {
    // Counted here, so that a fault in the product's own arithmetic shows.
    List<ProcessId> voters = configurationOf(ets).voters();
    return 2 * voters.stream().filter(write.acceptedBy()::contains).count() > voters.size();
  }

  private Configuration configurationOf(long ets) {
    return configurations.stream()
        .filter(configuration -> configuration.owns(ets))
        .findFirst()
        .orElse(new Configuration(0, List.of()));
  }
}
