package dev.synod.testkit.internal.runtime;

import dev.synod.testkit.internal.runtime.SimulatedProcess.Crash;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.actor.typed.SupervisorStrategy;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/** Three processes that store what they tell each other, under every kind of random fault. */
final class Gossip {
  private static final Duration BACK_OFF = Duration.ofMillis(50);
  private static final int LEDGERS = 6;

  private final Simulation simulation;
  private final SimulatedNetwork<Integer> network;

  private Gossip(Simulation simulation) {
    this.simulation = simulation;
    network = new SimulatedNetwork<>(simulation, ledger -> "RUMOUR", String::valueOf);
  }

  static Simulation run(long seed, boolean keepTrace, Duration duration) {
    Simulation simulation = Fixtures.begin(seed, keepTrace);
    var gossip = new Gossip(simulation);
    gossip.network.setFaults(NetworkFaults.random(simulation.chance()));
    for (String name : List.of("a", "b", "c")) {
      SimulatedProcess process = simulation.addProcess(name);
      process.setClockRate(simulation.chance().nextDouble(0.9, 1.1));
      process.disk().setFaults(new DiskFaults(Duration.ofMillis(2), 0.002, 0.005));
      process.afterCrash(() -> simulation.after(BACK_OFF, () -> gossip.start(process)));
      gossip.start(process);
    }
    gossip.disturb();
    simulation.runFor(duration);
    return simulation;
  }

  private void start(SimulatedProcess process) {
    Incarnation home = process.start();
    var strategy = SupervisorStrategy.restartWithBackoff(BACK_OFF, BACK_OFF, 0);
    var root = Behaviors.supervise(node(home)).onFailure(strategy);
    network.listen(home, home.spawn(root, "node", Lane.PROTOCOL)::tell);
  }

  private Behavior<Integer> node(Incarnation home) {
    return Behaviors.setup(
        context -> {
          List<ActorRef<String>> ledgers = new ArrayList<>();
          for (int index = 0; index < LEDGERS; index++) {
            String id = "ledger-" + index;
            var ledger = new Ledger(home, id, text -> simulation.trace().mix(text.hashCode()));
            ledgers.add(context.spawn(ledger, id, DispatcherSelector.sameAsParent()));
          }
          ledgers.forEach(context::watch);
          context.spawn(
              Fixtures.ticker(Duration.ofMillis(20), () -> spreadRumour(home)),
              "ticker",
              DispatcherSelector.fromConfig(Lane.DETECTOR.dispatcherId()));
          return Behaviors.receiveMessage(
              index -> {
                ledgers.get(index).tell(Integer.toString(home.chance().nextInt(10)));
                return Behaviors.same();
              });
        });
  }

  private void spreadRumour(Incarnation home) {
    String peer = home.chance().pick(simulation.processes()).name();
    network.send(home, peer, home.chance().nextInt(LEDGERS));
  }

  private void disturb() {
    Chance chance = simulation.chance();
    SimulatedProcess victim = chance.pick(simulation.processes());
    victim
        .incarnation()
        .ifPresent(
            home -> {
              switch (chance.nextInt(4)) {
                case 0 -> victim.crash(chance.pick(List.of(Crash.values())));
                case 1 -> home.stall(Lane.PROTOCOL, BACK_OFF);
                case 2 -> {
                  if (home.actors().size() > 1) {
                    home.failActor(chance.pick(home.actors().stream().skip(1).toList()));
                  }
                }
                default -> {
                  network.partition(List.of(victim.name()));
                  simulation.after(BACK_OFF, network::heal);
                }
              }
            });
    simulation.after(chance.between(BACK_OFF, BACK_OFF.multipliedBy(6)), this::disturb);
  }
}
