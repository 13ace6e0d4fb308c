package dev.synod.app.example;

import static dev.synod.app.local.LocalCluster.PATIENCE;
import static dev.synod.app.local.LocalCluster.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.app.example.Points.Accounts;
import dev.synod.app.example.Points.Purchase;
import dev.synod.cluster.Synod;
import dev.synod.machine.Applied;
import dev.synod.machine.StateMachine;
import dev.synod.status.GroupStatus;
import dev.synod.testkit.TestCluster;
import dev.synod.testkit.WithSynod;
import java.util.HashMap;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;

class PointsTest {
  private static final class FirstVersion implements StateMachine<Accounts, Purchase, Long> {
    @Override
    public Accounts emptyState() {
      return new Accounts(new HashMap<>());
    }

    @Override
    public Applied<Accounts, Long> apply(Accounts accounts, Purchase purchase) {
      long earned = purchase.cents() / 100;
      return Applied.of(accounts, accounts.points().merge(purchase.customer(), earned, Long::sum));
    }
  }

  @Test
  @WithSynod(config = "include required(classpath(\"seats.conf\"))")
  void theSecondVersionKeepsHistoryAndShutsOutTheFirst(TestCluster cluster) {
    assertThat(buy(cluster.synod(), new FirstVersion())).isEqualTo(2);

    cluster.restart();
    cluster.synod().init("points", new Points());
    awaitStatus(cluster.synod(), group -> group.version() == 2);
    assertThat(buy(cluster.synod(), new Points())).isEqualTo(20 + 25);

    cluster.restart();
    cluster.synod().init("points", new FirstVersion());
    awaitStatus(cluster.synod(), group -> group.problem().orElse("").contains("Deploy version 2"));
  }

  private static long buy(Synod synod, StateMachine<Accounts, Purchase, Long> machine) {
    var reply = synod.init("points", machine).ask(new Purchase("ada", 250), PATIENCE);
    return reply.toCompletableFuture().join();
  }

  private static void awaitStatus(Synod synod, Predicate<GroupStatus> expected) {
    await("the machine's status", () -> synod.status().groups().stream().anyMatch(expected));
  }
}
