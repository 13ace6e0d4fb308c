package dev.synod.testkit.internal.checks;

import dev.synod.internal.membership.Lineage;
import dev.synod.internal.protocol.Batch;
import dev.synod.paxos.Configuration;
import dev.synod.paxos.Epoch;
import dev.synod.paxos.EpochMessage.State;
import dev.synod.paxos.ProcessId;
import dev.synod.paxos.Value;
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
import java.util.function.Predicate;

/** What all processes together have proposed, written, accepted and decided in one group. */
final class GroupLedger {
  /** {@code regroupings} is how many there had been. */
  private record Written(Value value, Set<ProcessId> acceptedBy, int regroupings) {}

  private final Findings findings;
  private final String group;
  private final Set<Lineage> lineages;
  private final Map<Long, ProcessId> leaders = new HashMap<>();
  private final Set<Configuration> configurations = new LinkedHashSet<>();
  private final Map<Long, List<Value>> proposed = new HashMap<>();

  /** By slot, then by epoch. */
  private final Map<Long, NavigableMap<Long, Written>> written = new HashMap<>();

  private final Map<Long, Value> decided = new HashMap<>();

  /** By epoch: who has sent the last page of a STATE, and up to which slot that left slots out. */
  private final Map<Long, Map<ProcessId, Long>> states = new HashMap<>();

  private final Map<Long, Long> stopMarkerOfEpoch = new HashMap<>();
  private final Map<Batch.Id, Long> decidedBeforeQuery = new HashMap<>();
  private long highestDecided;

  GroupLedger(Findings findings, String group, Set<Lineage> lineages) {
    this.lineages = lineages;
    this.findings = findings;
    this.group = group;
  }

  void configured(Configuration configuration) {
    if (configurations.add(configuration) && configuration.number() > 0) {
      findings.count("stop marker passed");
    }
    if (configurations.stream().filter(c -> c.number() == configuration.number()).count() > 1) {
      findings.violate("%s has two sets of voters: %s", group, configurations);
    }
  }

  boolean shareConfiguration(long ets, long other) {
    return configurationOf(ets).owns(other);
  }

  void started(Epoch epoch) {
    ProcessId earlier = leaders.putIfAbsent(epoch.timestamp(), epoch.leader());
    if (earlier == null) {
      findings.count("epoch");
    } else if (!earlier.equals(epoch.leader())) {
      findings.violate(
          "EC1: epoch %d of %s has two leaders, %s and %s",
          epoch.timestamp(), group, earlier, epoch.leader());
    }
  }

  void proposed(long slot, Value value) {
    proposed.computeIfAbsent(slot, unused -> new ArrayList<>()).add(value);
  }

  void stated(State state) {
    if (!state.more()) {
      states
          .computeIfAbsent(state.ets(), unused -> new HashMap<>())
          .merge(state.sender(), state.decided(), Math::min);
    }
  }

  /** A leader may propose once a majority has told it of every slot from {@code nextSlot} on. */
  void checkRead(long ets, long nextSlot) {
    Map<ProcessId, Long> omitted = states.getOrDefault(ets, Map.of());
    if (!isMajority(ets, voter -> omitted.getOrDefault(voter, nextSlot) < nextSlot)) {
      findings.violate(
          "EPC4: epoch %d of %s proposes from slot %d on, without a majority's whole STATE",
          ets, group, nextSlot);
    }
  }

  void queried(Batch.Id queries) {
    decidedBeforeQuery.putIfAbsent(queries, highestDecided);
  }

  /** Stricter than the history, which shows a stale answer only if a caller could tell. */
  void checkFresh(String process, Batch.Id queries, long slot) {
    long owed = decidedBeforeQuery.getOrDefault(queries, 0L);
    if (slot < owed) {
      findings.violate(
          "%s answers a query of %s at slot %d, though slot %d was decided before it came",
          process, group, slot, owed);
    }
  }

  void wrote(long ets, long slot, Value value) {
    var epochs = written.computeIfAbsent(slot, unused -> new TreeMap<>());
    // An old copy that regroups may lead an epoch again, once all have said what they hold of it.
    epochs.computeIfPresent(
        ets,
        (same, old) ->
            old.regroupings() < lineages.size()
                    && !old.value().equals(value)
                    && !hasMajority(ets, old)
                ? null
                : old);
    Written earlier = epochs.putIfAbsent(ets, new Written(value, new HashSet<>(), lineages.size()));
    if (earlier != null) {
      if (!earlier.value().equals(value)) {
        findings.violate("EPC2: epoch %d of %s writes two values in slot %d", ets, group, slot);
      }
      return;
    }
    if (value.equals(Value.NO_OP)) {
      findings.count("gap filled with a no-op");
    } else if (!proposed.getOrDefault(slot, List.of()).contains(value)) {
      findings.violate("EPC1, LUC2: nobody proposed %s for slot %d of %s", value, slot, group);
    }
    if (slot > stopMarkerOfEpoch.getOrDefault(ets, slot)) {
      findings.violate("Epoch %d of %s writes slot %d, above its stop marker", ets, group, slot);
    } else if (value
        .next()
        .filter(next -> next.number() == configurationOf(ets).number() + 1)
        .isPresent()) {
      stopMarkerOfEpoch.put(ets, slot);
    }
    if (epochs.size() > 1) {
      findings.count("slot written in a second epoch");
    }
    checkLockIn(slot, epochs);
  }

  void accepted(ProcessId acceptor, long ets, long slot) {
    var epochs = written.getOrDefault(slot, Collections.emptyNavigableMap());
    Written write = epochs.get(ets);
    if (write == null) {
      findings.violate(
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
              findings.violate(
                  "EPC4: a majority accepted %s for slot %d of %s in epoch %d, but epoch %d writes %s",
                  write.value(), slot, group, ets, later.getKey(), later.getValue().value());
            }
          }
        });
  }

  void decided(String process, long slot, Value value) {
    Value earlier = decided.putIfAbsent(slot, value);
    if (earlier == null) {
      highestDecided = Math.max(highestDecided, slot);
      findings.count("slot decided");
      findings.trace().mix(value.commands().hashCode());
      if (written.getOrDefault(slot, Collections.emptyNavigableMap()).entrySet().stream()
          .noneMatch(
              w -> w.getValue().value().equals(value) && hasMajority(w.getKey(), w.getValue()))) {
        findings.violate(
            "LUC2: %s decides %s for slot %d of %s, which no majority accepted",
            process, value, slot, group);
      }
    } else if (!earlier.equals(value)) {
      findings.violate(
          "EPC2, LUC3: %s decides %s for slot %d of %s, after %s was decided",
          process, value, slot, group, earlier);
    }
  }

  private boolean hasMajority(long ets, Written write) {
    return isMajority(ets, write.acceptedBy()::contains);
  }

  private boolean isMajority(long ets, Predicate<ProcessId> counts) {
    // Counted here, so that a fault in the product's own arithmetic shows.
    Configuration configuration = configurationOf(ets);
    List<ProcessId> voters = configuration.voters();
    if (2 * voters.stream().filter(counts).count() > voters.size()) {
      return true;
    }
    // Half will do, if they are all of those who have regrouped.
    return lineages.stream()
        .filter(lineage -> lineage.through() >= configuration.number())
        .map(
            lineage ->
                lineage.participants().stream()
                    .map(Lineage.Participant::process)
                    .filter(voters::contains)
                    .toList())
        .anyMatch(
            left ->
                !left.isEmpty()
                    && 2 * left.size() >= voters.size()
                    && left.stream().allMatch(counts));
  }

  private Configuration configurationOf(long ets) {
    return configurations.stream()
        .filter(configuration -> configuration.owns(ets))
        .findFirst()
        .orElse(new Configuration(0, List.of()));
  }
}
