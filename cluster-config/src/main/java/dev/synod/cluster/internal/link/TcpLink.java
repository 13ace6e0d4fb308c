package dev.synod.cluster.internal.link;

import dev.synod.internal.protocol.Envelope;
import dev.synod.internal.protocol.LinkMessage.Offer;
import dev.synod.internal.wire.PackedEnvelope;
import io.netty.channel.Channel;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Synod's own connections, to all peers. The control loop alone adds and removes peers. */
final class TcpLink implements TcpPeer.Host {
  private static final long TICK_MILLIS = 500;

  private final LinkContext context;
  private final Optional<ListeningPort> port;
  private final StoredOffers stored;
  private final Consumer<Envelope> receiver;
  private final Consumer<String> gone;
  private final Connector connector;
  private final Map<String, TcpPeer> peers = new ConcurrentHashMap<>();
  private @Nullable Channel listener;
  private boolean closed;

  TcpLink(
      LinkContext context,
      Optional<ListeningPort> port,
      StoredOffers stored,
      Consumer<Envelope> receiver,
      Consumer<String> gone) {
    this.context = context;
    this.port = port;
    this.stored = stored;
    this.receiver = receiver;
    this.gone = gone;
    long process = Secrets.processOf(offer().map(Offer::secret).orElseGet(Secrets::newSecret));
    connector = new Connector(context, process, admitted -> peer(admitted.peer()).add(admitted));
  }

  /** On the control loop. */
  void start() {
    port.ifPresent(bound -> listener = connector.listen(bound.socket(), bound.offer()));
    var unused =
        context
            .control()
            .scheduleWithFixedDelay(this::tick, TICK_MILLIS, TICK_MILLIS, TimeUnit.MILLISECONDS);
  }

  /** On the control loop. */
  void close() {
    closed = true;
    if (listener != null) {
      var unused = listener.close();
    }
    peers.values().forEach(TcpPeer::close);
  }

  /** Returns false if no connection to that address is open. */
  boolean send(String address, Traffic traffic, PackedEnvelope message) {
    TcpPeer peer = peers.get(address);
    if (peer == null) {
      stored.of(address).ifPresent(offer -> recall(address, offer));
      return false;
    }
    return peer.send(traffic, message);
  }

  boolean isOpen(String address, Traffic traffic) {
    TcpPeer peer = peers.get(address);
    return peer != null && peer.isOpen(traffic);
  }

  /** On any thread. */
  void offered(String address, Offer offer) {
    if (ListeningPort.isSound(offer) && !address.equals(context.address())) {
      context
          .control()
          .post(
              () -> {
                if (peer(address).offered(offer)) {
                  stored.put(address, offer);
                }
              });
    }
  }

  /** What was stored must not replace what the peer has said meanwhile. */
  private void recall(String address, Offer offer) {
    if (ListeningPort.isSound(offer)) {
      context
          .control()
          .post(
              () -> {
                if (!peers.containsKey(address)) {
                  peer(address).offered(offer);
                }
              });
    }
  }

  private TcpPeer peer(String address) {
    TcpPeer peer = peers.computeIfAbsent(address, unknown -> new TcpPeer(address, this));
    if (closed) {
      peer.close();
    }
    return peer;
  }

  private void tick() {
    peers.forEach(
        (address, peer) -> {
          if (!peer.tick()) {
            peers.remove(address);
            peer.close();
            stored.remove(address);
          }
        });
  }

  @Override
  public LinkContext context() {
    return context;
  }

  @Override
  public Connector connector() {
    return connector;
  }

  @Override
  public Optional<Offer> offer() {
    return port.map(ListeningPort::offer);
  }

  @Override
  public void deliver(String peer, Envelope envelope) {
    if (envelope.message() instanceof Offer offer) {
      offered(peer, offer);
    } else {
      receiver.accept(envelope);
    }
  }

  @Override
  public void gone(String peer) {
    gone.accept(peer);
  }
}
