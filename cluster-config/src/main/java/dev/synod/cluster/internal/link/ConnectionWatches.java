package dev.synod.cluster.internal.link;

import dev.synod.cluster.internal.config.Names;
import dev.synod.internal.node.Node;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.pekko.actor.AbstractActorWithTimers;
import org.apache.pekko.actor.Address;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.NoSerializationVerificationNeeded;
import org.apache.pekko.actor.Props;
import org.apache.pekko.actor.typed.javadsl.Receive;

/** Keeps one {@link ConnectionWatch} to each other voter, as voters come, go and move. */
public final class ConnectionWatches extends AbstractActorWithTimers {
  private static final Duration REVIEW_INTERVAL = Duration.ofMillis(250);

  private record Review() implements NoSerializationVerificationNeeded {}

  private final Node node;
  private final String ownAddress;
  private final Map<String, ConnectionWatch> byAddress = new HashMap<>();

  private ConnectionWatches(Node node, String ownAddress) {
    this.node = node;
    this.ownAddress = ownAddress;
    getTimers().startTimerWithFixedDelay(Review.class, new Review(), REVIEW_INTERVAL);
  }

  public static void start(
      ExtendedActorSystem system, Node node, String ownAddress, String dispatcher) {
    system.systemActorOf(
        Props.create(ConnectionWatches.class, () -> new ConnectionWatches(node, ownAddress))
            .withDispatcher(dispatcher),
        "synod-connection-watches");
  }

  @Override
  public Receive createReceive() {
    return receiveBuilder().match(Review.class, review -> review()).build();
  }

  private void review() {
    Set<String> peers = new HashSet<>(node.voterAddresses().values());
    peers.remove(ownAddress);
    byAddress.forEach(
        (address, watch) -> {
          if (!peers.contains(address)) {
            watch.cut();
          }
        });
    byAddress.keySet().retainAll(peers);
    peers.removeAll(byAddress.keySet());
    peers.forEach(this::watch);
  }

  private void watch(String address) {
    Address peer;
    try {
      peer = Names.arteryAddress(address, getContext().getSystem().name());
    } catch (IllegalArgumentException notAnAddress) {
      // It came from the wire, and the link ignores it likewise.
      return;
    }
    var watch =
        new ConnectionWatch(
            peer.getHost().orElseThrow(),
            peer.getPort().orElseThrow(),
            () -> node.suspect(address));
    byAddress.put(address, watch);
    watch.start();
  }

  @Override
  public void postStop() {
    byAddress.values().forEach(ConnectionWatch::cut);
  }
}
