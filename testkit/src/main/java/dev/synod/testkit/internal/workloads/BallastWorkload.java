package dev.synod.testkit.internal.workloads;

import dev.synod.machine.MachineRef;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.SimulatedDisk;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Fills a log that has the default limits, with commands of nearly the largest size. Its group is
 * added late, by the first call. Each command adds one to the state, so no two get the same reply.
 */
public final class BallastWorkload implements Workload {
  private static final String NAME = "ballast";
  private static final Duration PATIENT = Duration.ofSeconds(5);

  private final SimulatedCluster cluster;
  private final String command;
  private final long enough;
  private final Set<Integer> replies = new HashSet<>();
  private boolean added;

  public BallastWorkload(SimulatedCluster cluster) {
    this.cluster = cluster;
    command = "+1" + " ".repeat(cluster.tuning.maxCommandBytes() - 1024);
    enough = cluster.tuning.snapshotAfterBytes() / command.length() + 10;
    cluster.onStart(
        running -> {
          if (added) {
            running.run(() -> init(running));
          }
        });
  }

  private static MachineRef<String, Integer> init(SimulatedNode.Running at) {
    return at.node.init(NAME, new Ballast());
  }

  @Override
  public void act(SimulatedNode.Running at) {
    add();
    at.run(() -> ask(at, success -> {}));
  }

  private void add() {
    if (!added) {
      added = true;
      cluster.running().forEach(running -> running.run(() -> init(running)));
    }
  }

  private void ask(SimulatedNode.Running at, Consumer<Boolean> done) {
    CallChecks.whenComplete(
        cluster,
        at,
        PATIENT,
        init(at).ask(replies.size() < enough ? command : "+1", PATIENT),
        (reply, failure) -> {
          if (reply != null && !replies.add(reply)) {
            cluster.violate("Two commands of %s got the reply %d", NAME, reply);
          }
          done.accept(reply != null);
        });
  }

  @Override
  public BooleanSupplier demandProgress(SimulatedNode.Running at) {
    add();
    return CallChecks.untilSuccess(
        cluster, at, done -> ask(at, success -> done.accept(success && replies.size() >= enough)));
  }

  /** Counts the layers that have a snapshot on some disk, whose header names its owner. */
  @Override
  public void finish() {
    List<String> headers =
        cluster.nodes().stream()
            .map(node -> node.process.disk().backUp().directories().get(SimulatedDisk.SNAPSHOTS))
            .flatMap(files -> Objects.requireNonNull(files).values().stream())
            .map(
                file ->
                    new String(file, 0, Math.min(file.length, 100), StandardCharsets.ISO_8859_1))
            .toList();
    for (String layer :
        List.of("epoch-change", "epoch-consensus", "consensus", "machine", "membership")) {
      if (headers.stream().anyMatch(header -> header.contains("/" + layer + "/"))) {
        cluster.count("default limits: snapshot of " + layer);
      }
    }
  }
}
