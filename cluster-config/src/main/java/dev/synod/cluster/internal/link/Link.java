package dev.synod.cluster.internal.link;

import dev.synod.cluster.internal.config.LinkSettings;
import dev.synod.cluster.internal.config.Names;
import dev.synod.cluster.internal.config.SynodSettings;
import dev.synod.internal.membership.discovery.Hello;
import dev.synod.internal.node.Node;
import dev.synod.internal.protocol.Envelope;
import dev.synod.internal.protocol.LinkMessage;
import dev.synod.internal.protocol.LinkMessage.Offer;
import dev.synod.internal.protocol.Network;
import dev.synod.internal.wire.PackedEnvelope;
import dev.synod.status.NodeStatus;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A node's {@link Network}: a connection of Synod's own where one is open, and Artery elsewhere.
 */
public final class Link implements Network {
  private static final Logger LOG = LoggerFactory.getLogger(Link.class);

  private final ExtendedActorSystem system;
  private final SynodSettings synod;
  private final LinkSettings settings;
  private final Backlog.Budget budget = Backlog.Budget.ofHeap();
  private final ArteryLink artery;

  /** Completes on the control loop. Artery carries everything until then. */
  private final CompletableFuture<TcpLink> started = new CompletableFuture<>();

  private volatile @Nullable TcpLink running;

  public Link(ExtendedActorSystem system, SynodSettings synod) {
    this.system = system;
    this.synod = synod;
    String host = system.provider().getDefaultAddress().getHost().orElseThrow();
    settings = LinkSettings.from(system.settings().config(), host);
    artery = new ArteryLink(system, budget, synod.nodeId().isPresent());
  }

  static Envelope envelopeOf(LinkMessage message) {
    return new Envelope(0, Envelope.NODE, message);
  }

  /** Starts receiving. Netty loads meanwhile, on another thread. */
  public void listen(Node node) {
    // A client only dials, and is answered on the connections that it made.
    Optional<ListeningPort> port =
        settings.enabled() && synod.nodeId().isPresent()
            ? Optional.of(ListeningPort.bind(settings, synod.voters().values()))
            : Optional.empty();
    artery.listen(new FromArtery(node, port.map(ListeningPort::offer)));
    if (settings.enabled()) {
      startTcp(node, port);
    }
  }

  @Override
  public void send(String address, Envelope envelope) {
    var packed = PackedEnvelope.of(envelope);
    int size = packed.size();
    TcpLink tcp = running;
    // What is too large is left for Artery to report and drop.
    if (tcp == null
        || size > settings.maxMessageBytes()
        || !tcp.send(address, Traffic.of(envelope), packed)) {
      artery.send(address, envelope, size);
    } else if (envelope.message() instanceof Hello) {
      artery.keepInUse(address, envelope, size);
    }
  }

  @Override
  public Optional<NodeStatus.Route> routeTo(String address) {
    TcpLink tcp = running;
    if (tcp != null && tcp.isOpen(address, Traffic.CONTROL)) {
      return Optional.of(NodeStatus.Route.LINK);
    }
    return Optional.of(
        artery.isQuarantined(address) ? NodeStatus.Route.QUARANTINED : NodeStatus.Route.ARTERY);
  }

  private void startTcp(Node node, Optional<ListeningPort> port) {
    Executor blocking = system.dispatchers().lookup("pekko.actor.default-blocking-io-dispatcher");
    String address = Names.address(system.provider().getDefaultAddress());
    Runnable close =
        () -> {
          var unused = started.thenAccept(TcpLink::close);
          port.ifPresent(ListeningPort::close);
        };
    CompletableFuture<SocketLoop> control =
        SocketLoop.of(system, "synod.control-dispatcher", close);
    CompletableFuture<SocketLoop> protocol = SocketLoop.of(system, "synod.dispatcher", () -> {});
    var unused =
        control
            .thenAcceptBothAsync(
                protocol,
                (controlLoop, protocolLoop) -> {
                  Connector.warmUp();
                  var context =
                      new LinkContext(
                          address,
                          settings,
                          controlLoop,
                          protocolLoop,
                          blocking,
                          tls(blocking),
                          budget);
                  var stored = new StoredOffers(synod.journalDirectory(), address, blocking);
                  var tcp =
                      new TcpLink(
                          context,
                          port,
                          stored,
                          node::deliver,
                          synod.watchConnections() ? node::suspect : gone -> {});
                  controlLoop.post(
                      () -> {
                        tcp.start();
                        running = tcp;
                        started.complete(tcp);
                      });
                },
                blocking)
            .exceptionally(
                failure -> {
                  LOG.error("The link cannot start, so Artery carries all traffic", failure);
                  started.completeExceptionally(failure);
                  port.ifPresent(ListeningPort::close);
                  return null;
                });
  }

  private Optional<Tls> tls(Executor blocking) {
    if (!settings.tls()) {
      return Optional.empty();
    }
    var provider = Tls.providerOf(system);
    // The first engine reads the key stores.
    provider.createServerSSLEngine(settings.bindHost(), settings.port());
    return Optional.of(new Tls(provider, blocking));
  }

  private final class FromArtery implements ArteryLink.Listener {
    private final Node node;
    private final Optional<Offer> offer;

    FromArtery(Node node, Optional<Offer> offer) {
      this.node = node;
      this.offer = offer;
    }

    @Override
    public void deliver(Envelope envelope) {
      node.deliver(envelope);
    }

    @Override
    public void heardOutdated(String address) {
      node.heardOutdated(address);
    }

    @Override
    public void offered(String address, Offer theirs) {
      if (settings.enabled()) {
        var unused = started.thenAccept(tcp -> tcp.offered(address, theirs));
      }
    }

    @Override
    public Optional<Offer> offer() {
      return offer;
    }
  }
}
