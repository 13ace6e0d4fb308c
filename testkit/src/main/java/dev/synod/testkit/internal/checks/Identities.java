package dev.synod.testkit.internal.checks;

import dev.synod.internal.membership.Lineage;
import dev.synod.internal.membership.discovery.Hello;
import dev.synod.paxos.ProcessId;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/**
 * Checks that one process votes with one memory, and that no copy, wherever it runs, costs an
 * untouched voter its identity or makes it halt.
 */
final class Identities {
  /** One process of the book, in one cluster and lineage. */
  private record Seat(long cluster, ProcessId process) {}

  /** The files that a simulated process had, between two losses. */
  private record Memory(String process, int losses) {}

  private final Findings findings;
  private final Map<Seat, Memory> votesWith = new HashMap<>();
  private final Map<String, Integer> losses = new HashMap<>();
  private final Map<String, Hello> lastHello = new HashMap<>();

  /** Those that may yet take another disk id. */
  private final Set<String> touched = new HashSet<>();

  private final Set<String> rolledBack = new HashSet<>();
  private final Set<Lineage> lineages = new LinkedHashSet<>();
  private long clusterId;
  private boolean deceived;

  Identities(Findings findings) {
    this.findings = findings;
  }

  void lost(String process) {
    losses.merge(process, 1, Integer::sum);
    touched.add(process);
    rolledBack.remove(process);
    lastHello.remove(process);
  }

  void rolledBack(String process) {
    lost(process);
    rolledBack.add(process);
  }

  boolean isDeceived() {
    return deceived;
  }

  void excuse() {
    deceived = true;
  }

  Set<Lineage> lineages() {
    return lineages;
  }

  void greets(String process, Hello hello) {
    Hello last = lastHello.put(process, hello);
    if (last != null && !last.sender().equals(hello.sender()) && !touched.contains(process)) {
      findings.violate("%s gives up its disk id, though its files are the originals", process);
    }
    hello
        .credentials()
        .conflict()
        .ifPresent(c -> findings.violate("%s halts with no cause: %s", process, c.description()));
    if (!hello.lineage().equals(Lineage.FIRST) && lineages.add(hello.lineage())) {
      findings.count("voters regrouped");
    }
  }

  void votes(String process, long cluster, ProcessId as) {
    var memory = new Memory(process, losses.getOrDefault(process, 0));
    Memory first = votesWith.putIfAbsent(new Seat(cluster, as), memory);
    if (first == null) {
      // A rollback may also come to light later, through a peer that has yet to be heard.
      if (!rolledBack.contains(process)) {
        touched.remove(process);
      }
      Hello own = lastHello.get(process);
      if (own != null && clusterId != 0 && clusterId != own.cluster()) {
        findings.violate("%s votes under a second roster", process);
      }
      clusterId = own == null ? clusterId : own.cluster();
    } else if (!first.equals(memory) && !deceived) {
      if (rolledBack.contains(process)) {
        findings.count("rollback that nobody noticed");
        deceived = true;
      } else {
        findings.violate("%s votes as if it had not lost its disk", process);
      }
    }
  }
}
