package dev.synod.cluster.internal.lifecycle;

import dev.synod.cluster.internal.config.SynodSettings;
import dev.synod.internal.node.Node;
import dev.synod.status.NodeStatus;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.apache.pekko.Done;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.actor.CoordinatedShutdown;
import org.apache.pekko.pattern.Patterns;
import org.jspecify.annotations.Nullable;

/**
 * Synod's part in coordinated shutdown. It comes last, when Sharding and Singleton have stopped and
 * Artery still runs. The journal closes with the system.
 */
final class HandOver {
  private static final Duration POLL = Duration.ofMillis(10);
  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(2);

  private final ActorSystem system;
  private final SynodSettings settings;
  private final Node node;
  private final long startedAt = System.nanoTime();
  private final boolean hadLeader;
  private @Nullable CompletableFuture<Void> checked;

  private HandOver(ActorSystem system, SynodSettings settings, Node node) {
    this.system = system;
    this.settings = settings;
    this.node = node;
    hadLeader = node.status().leader().isPresent();
  }

  static void onShutdown(ActorSystem system, SynodSettings settings, Node node, ActorRef root) {
    CoordinatedShutdown.get(system)
        .addTask(
            CoordinatedShutdown.PhaseBeforeActorSystemTerminate(),
            "synod-hand-over",
            () ->
                new HandOver(system, settings, node)
                    .run()
                    .thenRun(node::close)
                    .thenCompose(closed -> Patterns.gracefulStop(root, STOP_TIMEOUT))
                    .thenApply(stopped -> Done.done()));
  }

  private CompletionStage<Done> run() {
    node.resign();
    return awaitSettled();
  }

  private CompletionStage<Done> awaitSettled() {
    Duration waited = Duration.ofNanos(System.nanoTime() - startedAt);
    return waited.compareTo(settings.handOverTimeout()) >= 0 || isSettled(node.status(), waited)
        ? CompletableFuture.completedFuture(Done.done())
        : Patterns.after(POLL, system, this::awaitSettled);
  }

  private boolean isSettled(NodeStatus status, Duration waited) {
    boolean finished = status.groups().stream().allMatch(group -> group.pendingCalls() == 0);
    if (finished && checked == null) {
      checked = node.checkMachines();
    }
    finished &= status.leader().isEmpty() || (checked != null && checked.isDone());
    if (status.role() != NodeStatus.Role.VOTER || status.voters().size() == 1) {
      return finished;
    }
    if (status.leader().isEmpty()) {
      // An election takes round trips. If it takes longer, the others are stopping too.
      return finished && (!hadLeader || waited.compareTo(settings.tuning().suspectAfter()) >= 0);
    }
    return finished && !status.leader().equals(status.nodeId());
  }
}
