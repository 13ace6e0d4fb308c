package dev.synod.app.lease;

import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.app.lease.TokenStore.Write;
import dev.synod.app.local.LocalCluster;
import dev.synod.app.local.LocalNode;
import dev.synod.cluster.SynodSingleton;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** {@link SynodSingleton} on three JVMs that are no Pekko Cluster. */
@Tag("long")
class SingletonFailoverTest {

  @Test
  void onlyAWriteThatAPauseCaughtHalfwayIsEverStale(
      @TempDir(cleanup = CleanupMode.ON_SUCCESS) Path home) {
    var store = new TokenStore(home.resolve("store").toString());
    try (var cluster = new LocalCluster(home, "a", "b", "c")) {
      cluster.configure("pekko.actor.provider = remote");
      cluster.configure(Members.TEST_MODE);
      cluster.onStart(system -> Scheduler.init(system, store) != null);
      cluster.start(cluster.nodes());

      strike(
          cluster,
          store,
          holder -> Members.cut(List.of(holder), othersThan(holder, cluster)),
          holder -> Members.heal(List.of(holder), othersThan(holder, cluster)));
      strike(cluster, store, LocalNode::kill, cluster::start);
      strike(cluster, store, LocalNode::stop, cluster::start);
      assertThat(store.refused()).isEmpty();

      Write paused = strike(cluster, store, LocalNode::pause, LocalNode::resume);
      cluster.awaitReady();
      store.awaitNext("job", write -> true);
      assertThat(store.refused()).hasSizeLessThanOrEqualTo(1).isSubsetOf(paused);
    }
  }

  /** Returns a write of the holder that was struck. */
  private static Write strike(
      LocalCluster cluster,
      TokenStore store,
      Consumer<LocalNode> fault,
      Consumer<LocalNode> repair) {
    cluster.awaitReady();
    Write before = store.awaitNext("job", write -> true);
    LocalNode holder = cluster.node(before.node());

    fault.accept(holder);
    Write after = store.awaitNext("job", write -> !write.node().equals(before.node()));
    repair.accept(holder);

    assertThat(after.token()).isGreaterThan(before.token());
    return before;
  }

  private static List<LocalNode> othersThan(LocalNode node, LocalCluster cluster) {
    return cluster.nodes().stream().filter(other -> !other.equals(node)).toList();
  }
}
