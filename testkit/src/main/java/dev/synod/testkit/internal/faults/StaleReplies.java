package dev.synod.testkit.internal.faults;

import dev.synod.internal.protocol.Envelope;
import dev.synod.paxos.EpochMessage;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.runtime.Lane;
import dev.synod.testkit.internal.runtime.SimulatedNetwork.Packet;
import java.util.HashMap;
import java.util.Map;

/**
 * Repeats an old STATE or ACCEPT just when its recipient asks the same of that process in a later
 * epoch. A random delay would seldom end at that moment.
 */
final class StaleReplies {
  private record Exchange(String leader, String follower, String group, boolean reads) {}

  private final SimulatedCluster cluster;
  private final Map<Exchange, Envelope> latest = new HashMap<>();

  StaleReplies(SimulatedCluster cluster) {
    this.cluster = cluster;
  }

  void see(Packet<Envelope> packet) {
    String group = packet.message().group();
    if (packet.message().message() instanceof EpochMessage message) {
      if (message instanceof EpochMessage.State || message instanceof EpochMessage.Accept) {
        boolean reads = message instanceof EpochMessage.State;
        latest.put(new Exchange(packet.to(), packet.from(), group, reads), packet.message());
      } else if (message instanceof EpochMessage.Read || message instanceof EpochMessage.Write) {
        boolean reads = message instanceof EpochMessage.Read;
        repeat(new Exchange(packet.from(), packet.to(), group, reads), message.ets());
      }
    }
  }

  private void repeat(Exchange exchange, long ets) {
    Envelope old = latest.get(exchange);
    if (old != null && ((EpochMessage) old.message()).ets() < ets) {
      cluster.count("reply from an older epoch");
      cluster
          .node(exchange.leader())
          .running()
          .ifPresent(at -> at.home.executor(Lane.INBOUND).execute(() -> at.node.deliver(old)));
    }
  }
}
