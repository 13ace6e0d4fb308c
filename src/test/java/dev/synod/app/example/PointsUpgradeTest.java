package dev.synod.app.example;

import com.typesafe.config.ConfigFactory;
import dev.synod.app.example.Points.Accounts;
import dev.synod.app.example.Points.Purchase;
import dev.synod.machine.Applied;
import dev.synod.machine.StateMachine;
import dev.synod.testkit.Simulator;
import java.util.HashMap;
import java.util.random.RandomGenerator;
import org.junit.jupiter.api.Test;

class PointsUpgradeTest {
  @Test
  void survivesARollingUpgrade() {
    Simulator.of(OldPoints::new, PointsUpgradeTest::purchase)
        .upgradingTo(Points::new, PointsUpgradeTest::purchase)
        .withConfig(ConfigFactory.parseResources("seats.conf"))
        .check(3);
  }

  private static Purchase purchase(RandomGenerator random) {
    return new Purchase("c" + random.nextInt(10), random.nextInt(10_000));
  }

  private static final class OldPoints implements StateMachine<Accounts, Purchase, Long> {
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
}
