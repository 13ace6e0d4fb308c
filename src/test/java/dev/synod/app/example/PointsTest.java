package dev.synod.app.example;

import static dev.synod.app.local.LocalCluster.PATIENCE;
import static dev.synod.app.local.LocalCluster.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigUtil;
import dev.synod.app.example.Points.Accounts;
import dev.synod.app.example.Points.Purchase;
import dev.synod.app.local.LocalCluster;
import dev.synod.cluster.Synod;
import dev.synod.machine.Applied;
import dev.synod.machine.StateMachine;
import dev.synod.status.GroupStatus;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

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

  @TempDir private Path home;

  @Test
  void theSecondVersionKeepsHistoryAndShutsOutTheFirst() {
    Config voter = loneVoter();

    run(voter, synod -> assertThat(buy(synod, new FirstVersion())).isEqualTo(2));
    run(
        voter,
        synod -> {
          synod.init("points", new Points());
          awaitStatus(synod, group -> group.version() == 2);
          assertThat(buy(synod, new Points())).isEqualTo(20 + 25);
        });
    run(
        voter,
        synod -> {
          synod.init("points", new FirstVersion());
          awaitStatus(synod, group -> group.problem().orElse("").contains("Deploy version 2"));
        });
  }

  private static long buy(Synod synod, StateMachine<Accounts, Purchase, Long> machine) {
    var reply = synod.init("points", machine).ask(new Purchase("ada", 250), PATIENCE);
    return reply.toCompletableFuture().join();
  }

  private static void awaitStatus(Synod synod, Predicate<GroupStatus> expected) {
    await("the machine's status", () -> synod.status().groups().stream().anyMatch(expected));
  }

  private Config loneVoter() {
    int port = new LocalCluster(home, "a").node("a").port();
    String settings =
        """
        include required(classpath("seats.conf"))
        pekko.actor.provider = remote
        pekko.remote.artery.canonical { hostname = "127.0.0.1", port = %d }
        synod { node-id = a, voters.a = "127.0.0.1:%1$d", data-dir = %s }
        """
            .formatted(port, ConfigUtil.quoteString(home.toString()));
    return ConfigFactory.load(ConfigFactory.parseString(settings));
  }

  private static void run(Config voter, Consumer<Synod> steps) {
    ActorSystem<Void> system = ActorSystem.create(Behaviors.empty(), "shop", voter);
    try {
      steps.accept(Synod.get(system));
    } finally {
      system.terminate();
      system.getWhenTerminated().toCompletableFuture().join();
    }
  }
}
