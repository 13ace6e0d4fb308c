package dev.synod.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.synod.cluster.Synod;
import dev.synod.machine.Applied;
import dev.synod.machine.StateMachine;
import dev.synod.status.NodeStatus;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.cluster.MemberStatus;
import org.apache.pekko.cluster.typed.Cluster;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

class TestClusterTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  private static final class Sum implements StateMachine<Long, Long, Long> {
    @Override
    public Long emptyState() {
      return 0L;
    }

    @Override
    public Applied<Long, Long> apply(Long sum, Long term) {
      return Applied.of(sum + term, sum + term);
    }
  }

  private static long addOne(Synod synod) {
    return synod.init("sum", new Sum()).ask(1L, TIMEOUT).toCompletableFuture().join();
  }

  @Test
  @WithSynod(voters = 3)
  void aMachineOutlivesItsLeaderAndItsMajority(TestCluster cluster) {
    cluster.onEachNode(synod -> synod.init("sum", new Sum()));
    assertThat(addOne(cluster.client())).isEqualTo(1);
    assertThat(cluster.client().status().role()).isEqualTo(NodeStatus.Role.CLIENT);

    String first = cluster.leader();
    cluster.stop(first);
    String second = cluster.leader();
    assertThat(second).isNotEqualTo(first);
    assertThat(addOne(cluster.synod())).isEqualTo(2);
    assertThatThrownBy(() -> cluster.synod(first)).hasMessageContaining("is not running");

    String third =
        cluster.voters().stream()
            .filter(id -> !Set.of(first, second).contains(id))
            .findAny()
            .orElseThrow();
    cluster.stop(second, third);
    assertThatThrownBy(cluster::leader).hasMessageContaining("There is no leader");

    // Only the restarted voters can run the machine now.
    cluster.start(first, third);
    assertThat(addOne(cluster.client())).isEqualTo(3);
  }

  @Test
  void settingsForProductionAreLeftOutAndNothingIsLeftBehind() {
    Config production =
        ConfigFactory.parseString(
            """
            pekko.remote.artery.canonical.port = 1
            pekko.remote.artery.bind.port = 1
            synod { node-id = x, voters.x = "127.0.0.1:1", data-dir = unused, sessions-kept = 77 }
            synod.journal-plugin = absent
            """);
    TestCluster cluster = TestCluster.oneVoter(production);
    ActorSystem<Void> system = cluster.system("a");
    Path directory = Path.of(system.settings().config().getString("synod.data-dir"));
    try (cluster) {
      assertThat(cluster.synod().status().voters()).containsExactly("a");
      assertThat(system.settings().config().getInt("synod.sessions-kept")).isEqualTo(77);
      assertThat(directory).isNotEmptyDirectory();
      assertThatThrownBy(() -> cluster.stop("b")).hasMessageContaining("There is no node \"b\"");
      assertThatThrownBy(() -> cluster.start("a")).hasMessageContaining("is running already");
    }

    assertThat(system.getWhenTerminated().toCompletableFuture()).isDone();
    assertThat(directory.getParent()).doesNotExist();
    assertThatThrownBy(cluster::client).hasMessageContaining("closed");
  }

  @Test
  @Tag("long")
  @WithSynod(config = "pekko.actor.provider = cluster")
  void withTheClusterProviderTheNodesJoin(TestCluster cluster) {
    cluster.client();
    Cluster member = Cluster.get(cluster.system(TestCluster.CLIENT));
    await().atMost(TIMEOUT).until(() -> member.selfMember().status().equals(MemberStatus.up()));
  }

  @Nested
  @WithSynod
  @TestInstance(TestInstance.Lifecycle.PER_CLASS)
  class ForEachTest {
    private final List<TestCluster> used = new ArrayList<>();

    @RepeatedTest(2)
    void theClusterIsNew(TestCluster cluster, Synod synod) {
      used.add(cluster);
      assertThat(synod).isSameAs(cluster.synod());
      assertThat(addOne(synod)).isEqualTo(1);
    }

    @AfterAll
    void eachWasClosed() {
      used.forEach(cluster -> assertThatThrownBy(cluster::client).hasMessageContaining("closed"));
    }
  }

  @Nested
  @WithSynod
  @TestInstance(TestInstance.Lifecycle.PER_CLASS)
  class ForTheClass {
    private long sum;

    @BeforeAll
    void start(Synod synod) {
      sum = addOne(synod);
    }

    @RepeatedTest(2)
    void theClusterIsShared(Synod synod) {
      assertThat(addOne(synod)).isEqualTo(++sum);
    }
  }
}
