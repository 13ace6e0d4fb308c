package dev.synod.app.example;

import dev.synod.app.example.Seats.Json;
import dev.synod.machine.Applied;
import dev.synod.machine.MachineContext;
import dev.synod.machine.StateMachine;
import java.util.HashMap;
import java.util.Map;

/** Version 1 gave a point for 100 cents. Version 2 gives one for 10, and converts old points. */
final class Points implements StateMachine<Points.Accounts, Points.Purchase, Long> {
  record Accounts(Map<String, Long> points) implements Json {}

  record Purchase(String customer, long cents) implements Json {}

  @Override
  public int version() {
    return 2;
  }

  @Override
  public Accounts emptyState() {
    return new Accounts(new HashMap<>());
  }

  @Override
  public Applied<Accounts, Long> apply(
      Accounts accounts, Purchase purchase, MachineContext<Purchase> context) {
    long earned = purchase.cents() / (context.version() < 2 ? 100 : 10);
    return Applied.of(accounts, accounts.points().merge(purchase.customer(), earned, Long::sum));
  }

  @Override
  public Accounts upgrade(Accounts accounts, int from) {
    if (from < 2) {
      accounts.points().replaceAll((customer, points) -> 10 * points);
    }
    return accounts;
  }
}
