package dev.synod.app;

import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.app.local.LocalCluster;
import dev.synod.app.local.LocalNode;
import dev.synod.cluster.Synod;
import dev.synod.machine.Applied;
import dev.synod.machine.MachineRef;
import dev.synod.machine.StateMachine;
import dev.synod.status.NodeStatus.Route;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.pekko.actor.typed.ActorSystem;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Writes far more than a heap holds, over many machines, while a follower takes nothing. */
@Tag("long")
class FloodTest {
  private static final int MACHINES = 50;
  private static final int ROUNDS = 60;
  private static final int COMMAND_BYTES = 100_000;

  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  Path home;

  static final class Tally implements StateMachine<Long, byte[], Long> {
    @Override
    public Long emptyState() {
      return 0L;
    }

    @Override
    public Applied<Long, Long> apply(Long count, byte[] command) {
      return Applied.of(count + 1, count + 1);
    }

    @Override
    public Long query(Long count, byte[] ignored) {
      return count;
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"LINK", "ARTERY"})
  void aPausedFollowerCostsTheLeaderLittleMemoryAndCatchesUp(Route route) {
    try (var cluster = new LocalCluster(home, "a", "b", "c")) {
      cluster.configure("synod.link.enabled = " + (route == Route.LINK));
      cluster.onStart(system -> machines(system).size());
      cluster.start(cluster.nodes());
      cluster.awaitReady();
      LocalNode leader = cluster.leader();
      LocalNode follower =
          cluster.nodes().stream().filter(node -> !node.equals(leader)).findFirst().orElseThrow();
      leader.call(system -> askEach(system, 0)).join();
      assertThat(
              leader.<List<Route>>get(
                  system -> List.copyOf(Synod.get(system).status().routes().values())))
          .containsOnly(route);

      follower.pause();
      for (int round = 0; round < ROUNDS; round++) {
        leader.call(system -> askEach(system, COMMAND_BYTES)).join();
      }
      follower.resume();

      assertThat(follower.call(system -> askEach(system, 0)).join())
          .hasSize(MACHINES)
          .containsOnly(ROUNDS + 2L);
    }
  }

  private static List<MachineRef<byte[], Long>> machines(ActorSystem<?> system) {
    return IntStream.range(0, MACHINES)
        .mapToObj(index -> Synod.get(system).init("tally-" + index, new Tally()))
        .toList();
  }

  private static CompletableFuture<List<Long>> askEach(ActorSystem<?> system, int bytes) {
    List<CompletableFuture<Long>> calls =
        machines(system).stream()
            .map(
                machine ->
                    machine.ask(new byte[bytes], Duration.ofMinutes(1)).toCompletableFuture())
            .toList();
    return CompletableFuture.allOf(calls.toArray(CompletableFuture<?>[]::new))
        .thenApply(done -> calls.stream().map(CompletableFuture::join).toList());
  }
}
