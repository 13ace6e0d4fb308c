package dev.synod.testkit.internal.faults;

import dev.synod.internal.protocol.Envelope;
import dev.synod.paxos.EpochMessage;
import dev.synod.status.NodeStatus;
import dev.synod.status.NodeStatus.Role;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.Chance;
import dev.synod.testkit.internal.runtime.Damage;
import dev.synod.testkit.internal.runtime.Incarnation;
import dev.synod.testkit.internal.runtime.SimulatedDisk;
import dev.synod.testkit.internal.runtime.SimulatedProcess.Crash;
import dev.synod.testkit.internal.runtime.Simulation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Damages the files of up to half of the voters, running or not, and expects them to heal with no
 * operator. It keeps to the same voters for a whole run, since damage may lie unnoticed for long.
 */
public final class Decay {
  private static final String SET_ASIDE = "set-aside";

  private final SimulatedCluster cluster;
  private final Simulation simulation;
  private final Chance chance;
  private final List<SimulatedNode> victims = new ArrayList<>();
  private boolean active = true;
  private boolean hasStruck;
  private boolean formed;

  /** The victim whose next ACCEPT brings the next strike. */
  private @Nullable SimulatedNode aimedAt;

  /** With one voter it does nothing. */
  public Decay(SimulatedCluster cluster) {
    this.cluster = cluster;
    simulation = cluster.simulation;
    chance = simulation.chance().fork();
    var others = new ArrayList<>(cluster.founders());
    int half = others.size() / 2;
    for (int left = chance.happens(0.5) ? half : Math.min(1, half); left > 0; left--) {
      victims.add(others.remove(chance.nextInt(others.size())));
    }
  }

  public void start(Duration within) {
    if (!victims.isEmpty()) {
      cluster.onSend(this::uponSend);
      cluster.onStart(this::uponStart);
      strikeLater(within);
      mendOnRequest();
    }
  }

  public void stop() {
    active = false;
  }

  /** If so, damage may still lie unnoticed, and the cluster has no voter to spare. */
  public boolean hasStruck() {
    return hasStruck;
  }

  /** Whether all victims vote, and none knows of damage. */
  public boolean hasHealed() {
    return victims.stream()
        .allMatch(
            victim ->
                victim.has(Role.VOTER)
                    && !victim
                        .status()
                        .flatMap(NodeStatus::storageError)
                        .orElse("")
                        .contains("sets them aside"));
  }

  private void strikeLater(Duration within) {
    simulation.after(
        chance.between(Duration.ZERO, within),
        () -> {
          if (active) {
            // Until all have the roster, there is nobody to heal from.
            formed |= cluster.founders().stream().allMatch(founder -> founder.has(Role.VOTER));
            if (formed) {
              strike(chance.pick(victims));
            }
            strikeLater(within);
          }
        });
  }

  private void strike(SimulatedNode victim) {
    SimulatedDisk disk = victim.process.disk();
    int kind = chance.nextInt(10);
    if (kind < 4) {
      aimedAt = victim;
    } else if (kind < 9) {
      String directory = kind < 6 ? SimulatedDisk.JOURNAL : SimulatedDisk.SNAPSHOTS;
      List<String> files = disk.files(directory);
      if (!files.isEmpty()) {
        disk.damage(directory, chance.pick(files), anyDamage());
        struck(victim);
      }
    } else {
      int which = chance.nextInt(3);
      if (which != 0) {
        disk.vanish(SimulatedDisk.JOURNAL);
      }
      if (which != 1) {
        disk.vanish(SimulatedDisk.SNAPSHOTS);
      }
      struck(victim);
    }
  }

  /** With its whole journal gone, a voter must come back as a new process, as after a wipe. */
  private void uponStart(SimulatedNode.Running running) {
    if (hasStruck && running.home.process().disk().files(SimulatedDisk.JOURNAL).isEmpty()) {
      cluster.properties.forgetDisk(running.name());
    }
  }

  /** The last frame is the hard case, and most so when it holds what was just acknowledged. */
  private void uponSend(Incarnation sender, Envelope envelope) {
    SimulatedNode victim = aimedAt;
    if (victim != null
        && sender.process().equals(victim.process)
        && envelope.message() instanceof EpochMessage.Accept) {
      aimedAt = null;
      simulation.after(Duration.ZERO, () -> damageLastFrame(victim));
    }
  }

  private void damageLastFrame(SimulatedNode victim) {
    if (active && victim.process.disk().damageLastFrame(anyDamage())) {
      if (chance.happens(0.5)) {
        cluster.nodes().forEach(node -> node.process.crash(Crash.POWER_CUT));
      }
      struck(victim);
    }
  }

  private Damage anyDamage() {
    return chance.pick(List.of(Damage.values()));
  }

  /** A start reads all that matters, and so finds what a running voter would not. */
  private void struck(SimulatedNode victim) {
    hasStruck = true;
    if (chance.happens(0.6)) {
      victim.process.crash(chance.happens(0.5) ? Crash.KILL : Crash.POWER_CUT);
    }
  }

  /**
   * A voter that restarts before it notices that all has vanished finds an empty disk, and asks.
   */
  private void mendOnRequest() {
    Runnable again = () -> simulation.after(Administrator.PAUSE, this::mendOnRequest);
    if (victims.stream().anyMatch(Decay::looksWiped)) {
      new Administrator(cluster, chance).mend(victims, again);
    } else {
      again.run();
    }
  }

  private static boolean looksWiped(SimulatedNode victim) {
    return victim.has(Role.NOT_VOTING)
        && !victim.process.disk().files(SimulatedDisk.JOURNAL).contains(SET_ASIDE);
  }
}
