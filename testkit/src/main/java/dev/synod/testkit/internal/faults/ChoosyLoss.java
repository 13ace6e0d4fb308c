package dev.synod.testkit.internal.faults;

import dev.synod.internal.protocol.Envelope;
import dev.synod.paxos.EpochMessage;
import dev.synod.paxos.Message;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.Chance;
import dev.synod.testkit.internal.runtime.SimulatedNetwork.Packet;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/**
 * Loses most messages of one kind, and unseats leaders that go on sending WRITE. Epochs then end
 * half done, so that slots hold different values at different processes.
 */
final class ChoosyLoss {
  private static final List<Class<?>> KINDS =
      List.of(EpochMessage.Write.class, EpochMessage.Write.class, EpochMessage.Accept.class);

  private final SimulatedCluster cluster;
  private final Chance chance;
  private final Class<?> kind;
  private final Consumer<SimulatedNode> unseat;
  private long calmUntil;

  ChoosyLoss(SimulatedCluster cluster, Consumer<SimulatedNode> unseat) {
    this.cluster = cluster;
    this.unseat = unseat;
    chance = cluster.simulation.chance().fork();
    kind = chance.pick(KINDS);
  }

  boolean loses(Packet<Envelope> packet) {
    Message message = packet.message().message();
    if (message instanceof EpochMessage.Write && cluster.simulation.now() > calmUntil) {
      calmUntil = cluster.simulation.now() + Duration.ofMillis(150).toNanos();
      cluster.simulation.after(
          Duration.ofMillis(chance.nextInt(60)), () -> unseat.accept(cluster.node(packet.from())));
    }
    return kind.isInstance(message) && chance.happens(0.85);
  }
}
