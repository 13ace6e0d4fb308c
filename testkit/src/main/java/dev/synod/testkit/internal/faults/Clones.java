package dev.synod.testkit.internal.faults;

import dev.synod.status.NodeStatus.Role;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.Chance;
import dev.synod.testkit.internal.runtime.SimulatedDisk;
import dev.synod.testkit.internal.runtime.SimulatedProcess;
import dev.synod.testkit.internal.runtime.Simulation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/** Starts copies of directories while their originals run, and stops them again. */
final class Clones {
  private final SimulatedCluster cluster;
  private final Simulation simulation;
  private final Chance chance;
  private int started;

  Clones(SimulatedCluster cluster, Chance chance) {
    this.cluster = cluster;
    this.chance = chance;
    simulation = cluster.simulation;
  }

  /** Under faults the original may fall silent, and then the clone passes for its move. */
  void besideInAStorm(SimulatedNode original, SortedMap<String, String> file, Runnable then) {
    SimulatedNode clone = beside(original, file, false);
    simulation.after(
        chance.between(Duration.ZERO, lifetime()),
        () -> {
          stop(clone);
          then.run();
        });
  }

  void besideInCalm(SimulatedNode original, SortedMap<String, String> file, Runnable then) {
    SimulatedNode clone = beside(original, file, chance.happens(0.5));
    simulation.after(
        lifetime(),
        () -> {
          if (!clone.has(Role.NOT_VOTING) || original.has(Role.NOT_VOTING)) {
            cluster.violate("A clone takes the vote of %s, which runs", original.name());
          }
          stop(clone);
          then.run();
        });
  }

  private SimulatedNode beside(
      SimulatedNode original, SortedMap<String, String> file, boolean wholeVolume) {
    cluster.count("clone beside its original");
    String address = original.name() + "-clone" + ++started;
    file.put(original.name(), address);
    SimulatedNode clone = cluster.addClone(original.name(), address, file);
    cluster.properties.forgetDisk(address);
    copy(original, clone, wholeVolume);
    return clone;
  }

  /** As for a staging system, with files that list only each other. */
  void ofAll(List<SimulatedNode> originals, Runnable then) {
    cluster.count("clone of the whole cluster");
    var file = new TreeMap<String, String>();
    String suffix = "-staging" + ++started;
    originals.forEach(original -> file.put(original.name(), original.name() + suffix));
    boolean wholeVolumes = chance.happens(0.3);
    var clones = new ArrayList<SimulatedNode>();
    for (SimulatedNode original : originals) {
      SimulatedNode clone = cluster.addStranger(original.name(), original.name() + suffix, file);
      clones.add(clone);
      // Volumes that were not caught at one instant would be a rollback of the clones' own.
      Duration delay =
          wholeVolumes ? Duration.ZERO : chance.between(Duration.ZERO, Administrator.PAUSE);
      simulation.after(delay, () -> copy(original, clone, wholeVolumes));
    }
    simulation.after(
        lifetime(),
        () -> {
          if (clones.stream().anyMatch(clone -> clone.has(Role.VOTER))) {
            cluster.count("clones served as a cluster of their own");
          }
          clones.forEach(Clones::stop);
          then.run();
        });
  }

  private static void copy(SimulatedNode original, SimulatedNode clone, boolean wholeVolume) {
    SimulatedDisk.Backup files = original.process.disk().backUp();
    if (wholeVolume) {
      clone.process.disk().rollBack(files);
    } else {
      clone.process.disk().restore(files);
    }
    clone.start();
  }

  private static void stop(SimulatedNode clone) {
    clone.process.crash(SimulatedProcess.Crash.KILL);
  }

  /** Longer than it takes to give up on a silent voter. */
  private Duration lifetime() {
    return cluster.tuning.progressInterval().multipliedBy(5);
  }
}
