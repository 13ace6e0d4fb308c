package dev.synod.cluster.internal.link;

import static dev.synod.cluster.internal.config.ArterySettings.RECEIVER;

import dev.synod.cluster.internal.config.Names;
import dev.synod.internal.membership.discovery.Hello;
import dev.synod.internal.node.Node;
import dev.synod.internal.node.StatusExchange;
import dev.synod.internal.protocol.Envelope;
import dev.synod.internal.protocol.Network;
import dev.synod.internal.wire.OutdatedMessage;
import dev.synod.paxos.LoggedEpochChange;
import dev.synod.paxos.ProcessId;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.pekko.actor.AbstractActor;
import org.apache.pekko.actor.ActorIdentity;
import org.apache.pekko.actor.ActorPath;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.Identify;
import org.apache.pekko.actor.Props;
import org.apache.pekko.actor.RootActorPath;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.jspecify.annotations.Nullable;

/**
 * The fair-loss link, over the host's Artery.
 *
 * <p>Hellos, and the messages of a status, go to a selection, which alone passes a quarantine to
 * find a restarted peer. The rest go to the actor that sent the peer's last Hello, since a
 * selection copies each payload several times more. A reference without a uid would not do: a
 * starting peer resolves it to dead letters, and Artery's compression table then keeps it so for
 * good.
 */
public final class ArteryLink implements Network {
  private static final int MAX_PEERS = 4096;

  /** Only a release of format 1 has this actor. */
  private static final String OUTDATED_ACTOR = "synod-status";

  /** A node of format 1 logs that a newer release wrote this. Any other drops it as foreign. */
  private static final Envelope REFUSAL =
      new Envelope(0, Envelope.NODE, new LoggedEpochChange.Nack(ProcessId.NOBODY, 0));

  private final ExtendedActorSystem system;
  private final Map<String, ActorRef> receivers = new ConcurrentHashMap<>();
  private final OutdatedPeers outdated = new OutdatedPeers(System::nanoTime);
  private volatile @Nullable ActorRef self;

  public ArteryLink(ExtendedActorSystem system) {
    this.system = system;
  }

  /**
   * Starts receiving. The node routes on Artery's own thread, and never blocks. No message then
   * waits for a thread that a disk may hold, and there is no mailbox to grow behind one.
   */
  public void listen(Node node) {
    self =
        system.systemActorOf(
            Props.create(Receiver.class, () -> new Receiver(node))
                .withDispatcher("synod.link-dispatcher"),
            RECEIVER);
  }

  @Override
  public void send(String address, Envelope envelope) {
    boolean hello = envelope.message() instanceof Hello;
    ActorRef receiver =
        hello || envelope.message() instanceof StatusExchange.Input ? null : receivers.get(address);
    if (receiver != null) {
      receiver.tell(envelope, ActorRef.noSender());
      return;
    }
    if (hello && !receivers.containsKey(address)) {
      // A node of format 1 can answer no Hello, and greets no stranger by itself.
      select(address, OUTDATED_ACTOR, new Identify(address), self);
    }
    if (!outdated.contains(address)) {
      select(address, RECEIVER, envelope, hello ? self : ActorRef.noSender());
    }
  }

  private void select(String address, String actor, Object message, @Nullable ActorRef sender) {
    try {
      var root = new RootActorPath(Names.arteryAddress(address, system.name()), "/");
      system.actorSelection(root.child("system").child(actor)).tell(message, sender);
    } catch (IllegalArgumentException notAnAddress) {
      // It came from the wire. The message is lost, as it may be on any link.
    }
  }

  private void remember(ActorPath sender) {
    if (receivers.size() >= MAX_PEERS) {
      receivers.clear();
    }
    String address = Names.address(sender.address());
    outdated.upgraded(address);
    // Resolved afresh: a reference clings to its association, even once that is quarantined.
    receivers.put(address, system.provider().resolveActorRef(sender));
  }

  private final class Receiver extends AbstractActor {
    private final Node node;

    Receiver(Node node) {
      this.node = node;
    }

    @Override
    public Receive createReceive() {
      return receiveBuilder()
          .match(Envelope.class, this::uponEnvelope)
          .match(OutdatedMessage.class, unread -> uponOutdatedMessage())
          .match(ActorIdentity.class, this::uponIdentity)
          .build();
    }

    /** Only its Hellos name their sender. */
    private void uponOutdatedMessage() {
      if (getSender().path().name().equals(RECEIVER)) {
        uponOutdated(Names.address(getSender().path().address()));
      }
    }

    private void uponIdentity(ActorIdentity identity) {
      if (identity.getActorRef().isPresent()
          && identity.correlationId() instanceof String address) {
        uponOutdated(address);
      }
    }

    private void uponOutdated(String address) {
      receivers.remove(address);
      if (outdated.seen(address)) {
        select(address, RECEIVER, REFUSAL, getSelf());
      }
      node.heardOutdated(address);
    }

    private void uponEnvelope(Envelope envelope) {
      if (envelope.message() instanceof Hello && getSender().path().name().equals(RECEIVER)) {
        remember(getSender().path());
      }
      node.deliver(envelope);
    }
  }
}
