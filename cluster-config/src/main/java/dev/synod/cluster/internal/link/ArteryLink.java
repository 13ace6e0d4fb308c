package dev.synod.cluster.internal.link;

import static dev.synod.cluster.internal.config.ArterySettings.RECEIVER;

import dev.synod.cluster.internal.config.Names;
import dev.synod.internal.membership.discovery.Hello;
import dev.synod.internal.protocol.Envelope;
import dev.synod.internal.protocol.LinkMessage;
import dev.synod.internal.protocol.LinkMessage.AskEcho;
import dev.synod.internal.protocol.LinkMessage.Echo;
import dev.synod.internal.protocol.LinkMessage.Offer;
import dev.synod.internal.protocol.Network;
import dev.synod.internal.wire.OutdatedMessage;
import dev.synod.internal.wire.PackedEnvelope;
import dev.synod.paxos.LoggedEpochChange;
import dev.synod.paxos.ProcessId;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.pekko.actor.AbstractActorWithTimers;
import org.apache.pekko.actor.ActorIdentity;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.Identify;
import org.apache.pekko.actor.NoSerializationVerificationNeeded;
import org.apache.pekko.actor.Props;
import org.apache.pekko.actor.RootActorPath;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.apache.pekko.remote.UniqueAddress;
import org.apache.pekko.remote.artery.GracefulShutdownQuarantinedEvent;
import org.apache.pekko.remote.artery.QuarantinedEvent;
import org.jspecify.annotations.Nullable;

/**
 * The fair-loss link over the host's Artery, where nodes meet and which is left when all else
 * fails.
 */
public final class ArteryLink implements Network {
  /** Only a release of format 1 has this actor. */
  private static final String OUTDATED_ACTOR = "synod-status";

  /** A node of format 1 logs that a newer release wrote this. Any other drops it as foreign. */
  private static final Envelope REFUSAL =
      new Envelope(0, Envelope.NODE, new LoggedEpochChange.Nack(ProcessId.NOBODY, 0));

  /** Who takes what arrives, on Artery's own thread. It never blocks. */
  interface Listener {
    void deliver(Envelope envelope);

    void heardOutdated(String address);

    void offered(String address, Offer offer);

    /** What this node tells those that greet it. */
    Optional<Offer> offer();
  }

  private record Tick() implements NoSerializationVerificationNeeded {}

  private final ExtendedActorSystem system;
  private final Backlog.Budget budget;
  private final long closingTicks;
  private final boolean voter;
  private final Map<String, ArteryPeer> peers = new ConcurrentHashMap<>();
  private final OutdatedPeers outdated = new OutdatedPeers(System::nanoTime);
  private volatile @Nullable ActorRef self;

  public ArteryLink(ExtendedActorSystem system) {
    this(system, Backlog.Budget.ofHeap(), false);
  }

  ArteryLink(ExtendedActorSystem system, Backlog.Budget budget, boolean voter) {
    this.system = system;
    this.budget = budget;
    Duration closesAfter =
        system
            .settings()
            .config()
            .getDuration("pekko.remote.artery.advanced.stop-quarantined-after-idle");
    closingTicks = closesAfter.toSeconds() + 2;
    this.voter = voter;
  }

  /** Starts receiving. No message waits for a thread that a disk may hold, or in a mailbox. */
  void listen(Listener listener) {
    self =
        system.systemActorOf(
            Props.create(Receiver.class, () -> new Receiver(listener))
                .withDispatcher("synod.link-dispatcher"),
            RECEIVER);
  }

  @Override
  public void send(String address, Envelope envelope) {
    send(address, envelope, PackedEnvelope.of(envelope).size());
  }

  void send(String address, Envelope envelope, int size) {
    peer(address).send(Traffic.of(envelope), envelope, size);
  }

  /** Passes on, now and then, a Hello that has gone another way already. */
  void keepInUse(String address, Envelope hello, int size) {
    if (peer(address).takeHelloDue()) {
      send(address, hello, size);
    }
  }

  boolean isQuarantined(String address) {
    ArteryPeer peer = peers.get(address);
    return peer != null && peer.isQuarantined();
  }

  private ArteryPeer peer(String address) {
    return peers.computeIfAbsent(
        address,
        unknown ->
            new ArteryPeer(address, new Sender(), budget, new Quarantine(closingTicks, voter)));
  }

  private void select(String address, String actor, Object message, @Nullable ActorRef sender) {
    try {
      var root = new RootActorPath(Names.arteryAddress(address, system.name()), "/");
      system.actorSelection(root.child("system").child(actor)).tell(message, sender);
    } catch (IllegalArgumentException notAnAddress) {
      // It came from the wire. The message is lost, as it may be on any link.
    }
  }

  private final class Sender implements ArteryPeer.Artery {
    @Override
    public void select(String address, Envelope envelope) {
      boolean hello = envelope.message() instanceof Hello;
      if (hello && !peer(address).isKnown()) {
        // A node of format 1 can answer no Hello, and greets no stranger by itself.
        ArteryLink.this.select(address, OUTDATED_ACTOR, new Identify(address), self);
      }
      if (!outdated.contains(address)) {
        boolean named = hello || envelope.message() instanceof LinkMessage;
        ArteryLink.this.select(address, RECEIVER, envelope, named ? self : null);
      }
    }

    @Override
    public @Nullable ActorRef self() {
      return self;
    }
  }

  private final class Receiver extends AbstractActorWithTimers {
    private final Listener listener;

    Receiver(Listener listener) {
      this.listener = listener;
      getTimers().startTimerWithFixedDelay(Tick.class, new Tick(), Duration.ofSeconds(1));
      system.getEventStream().subscribe(getSelf(), QuarantinedEvent.class);
      if (voter) {
        // A client would be slow to find each voter again after a rolling restart.
        system.getEventStream().subscribe(getSelf(), GracefulShutdownQuarantinedEvent.class);
      }
    }

    @Override
    public Receive createReceive() {
      return receiveBuilder()
          .match(Envelope.class, this::uponEnvelope)
          .match(Tick.class, tick -> uponTick())
          .match(
              QuarantinedEvent.class,
              event -> known(event.uniqueAddress()).ifPresent(ArteryPeer::quarantined))
          .match(
              GracefulShutdownQuarantinedEvent.class,
              event -> known(event.uniqueAddress()).ifPresent(ArteryPeer::departed))
          .match(OutdatedMessage.class, unread -> sendingNode().ifPresent(this::uponOutdated))
          .match(ActorIdentity.class, this::uponIdentity)
          .build();
    }

    /** Only Hellos and the link's own messages name their sender. */
    private Optional<String> sendingNode() {
      return Optional.of(getSender().path())
          .filter(path -> path.name().equals(RECEIVER))
          .map(
              path ->
                  Names.address(
                      path.address().hasLocalScope()
                          ? system.provider().getDefaultAddress()
                          : path.address()));
    }

    private void uponEnvelope(Envelope envelope) {
      if (envelope.message() instanceof LinkMessage message) {
        sendingNode().ifPresent(address -> uponLinkMessage(address, message));
        return;
      }
      if (envelope.message() instanceof Hello) {
        sendingNode().ifPresent(this::uponHello);
      }
      listener.deliver(envelope);
    }

    private void uponHello(String address) {
      outdated.upgraded(address);
      peer(address).greeted(freshSender());
      listener.offer().map(Link::envelopeOf).ifPresent(offer -> send(address, offer));
    }

    private void uponLinkMessage(String address, LinkMessage message) {
      if (message instanceof Offer offer) {
        listener.offered(address, offer);
      } else if (message instanceof Echo echo) {
        peer(address).echoed(echo);
      } else if (message instanceof AskEcho ask) {
        freshSender().tell(Link.envelopeOf(new Echo(ask.window(), ask.sent())), getSelf());
      }
    }

    /** A reference clings to its association, even once that is quarantined. */
    private ActorRef freshSender() {
      return system.provider().resolveActorRef(getSender().path());
    }

    private void uponTick() {
      peers.forEach(
          (address, peer) -> {
            if (!peer.tick()) {
              peers.remove(address);
              peer.close();
            }
          });
    }

    private Optional<ArteryPeer> known(UniqueAddress process) {
      return Optional.ofNullable(peers.get(Names.address(process.address())));
    }

    private void uponIdentity(ActorIdentity identity) {
      if (identity.getActorRef().isPresent()
          && identity.correlationId() instanceof String address) {
        uponOutdated(address);
      }
    }

    private void uponOutdated(String address) {
      peer(address).outdated();
      if (outdated.seen(address)) {
        select(address, RECEIVER, REFUSAL, getSelf());
      }
      listener.heardOutdated(address);
    }
  }
}
