package dev.synod.cluster.internal.link;

import dev.synod.internal.protocol.LinkMessage.Offer;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.DefaultChannelId;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Makes and takes connections on the control loop, and hands on only those that are admitted. */
// A handshake's result stands for the futures of its channel.
@SuppressWarnings("FutureReturnValueIgnored")
final class Connector {
  /** Beyond this the oldest is closed, so that idle strangers cannot keep a peer out. */
  static final int MAX_UNADMITTED = 256;

  private static final int CONNECT_TIMEOUT_MILLIS = 2000;
  private static final WriteBufferWaterMark UNSENT_BYTES =
      new WriteBufferWaterMark(32 << 10, 64 << 10);

  private final LinkContext link;
  private final long process;
  private final Consumer<Admitted> admitted;
  private final Set<Channel> unadmitted = new LinkedHashSet<>();

  Connector(LinkContext link, long process, Consumer<Admitted> admitted) {
    this.process = process;
    this.link = link;
    this.admitted = admitted;
  }

  /** Loads what takes too long to load on a thread that sends heartbeats. */
  static void warmUp() {
    var unused = DefaultChannelId.newInstance();
    ByteBufAllocator.DEFAULT.ioBuffer(1).release();
    Secrets.proof(Secrets.newSecret(), (byte) 0, new byte[0], new byte[0]);
  }

  /** Closing the channel that this returns ends the listening. */
  Channel listen(ServerSocketChannel bound, Offer offer) {
    ChannelFactory<NioServerSocketChannel> socket = () -> new NioServerSocketChannel(bound);
    return new ServerBootstrap()
        .group(link.control())
        .channelFactory(socket)
        .childHandler(initializer(channel -> accept(channel, offer)))
        .register()
        .channel();
  }

  private void accept(SocketChannel channel, Offer offer) {
    if (unadmitted.size() >= MAX_UNADMITTED) {
      Channel oldest = unadmitted.iterator().next();
      unadmitted.remove(oldest);
      oldest.close();
    }
    String host = link.settings().bindHost();
    Handshake.Verifier verifier = pipeline -> {};
    if (link.tls().isPresent()) {
      Tls tls = link.tls().orElseThrow();
      channel.pipeline().addLast(tls.forListener(host, offer.port()));
      verifier = pipeline -> tls.verifyAsListener(host, pipeline);
    }
    var handshake = new Handshake.Listener(offer.secret(), verifier);
    unadmitted.add(channel);
    handshake.result.whenComplete((peer, failure) -> unadmitted.remove(channel));
    handshake.result.thenAccept(admitted);
    handshake.install(channel);
  }

  /** Completes on the control loop, once the connection has been handed on or has failed. */
  CompletableFuture<Void> dial(String peer, Offer offer, Traffic traffic) {
    String host = peer.substring(0, peer.lastIndexOf(':'));
    Handshake.Verifier verifier =
        link.tls()
            .<Handshake.Verifier>map(tls -> pipeline -> tls.verifyAsDialler(host, pipeline))
            .orElse(pipeline -> {});
    var handshake =
        new Handshake.Dialler(offer.secret(), verifier, link.address(), process, peer, traffic);
    CompletableFuture<Void> handedOn = handshake.result.thenAccept(admitted);
    // Looked up each time, since a voter may return at another IP address.
    link.blocking()
        .execute(
            () -> {
              var remote = new InetSocketAddress(host, offer.port());
              InetSocketAddress local =
                  link.settings()
                      .outboundHost()
                      .map(own -> new InetSocketAddress(own, 0))
                      .orElse(null);
              link.control().post(() -> connect(host, remote, local, handshake));
            });
    return handedOn;
  }

  private void connect(
      String host,
      InetSocketAddress remote,
      @Nullable InetSocketAddress local,
      Handshake handshake) {
    new Bootstrap()
        .group(link.control())
        .channel(NioSocketChannel.class)
        .disableResolver()
        .handler(
            initializer(
                channel -> {
                  link.tls()
                      .ifPresent(
                          tls ->
                              channel.pipeline().addLast(tls.forDialler(host, remote.getPort())));
                  handshake.install(channel);
                }))
        .connect(remote, local)
        .addListener(
            connected -> {
              if (!connected.isSuccess()) {
                handshake.result.completeExceptionally(connected.cause());
              }
            });
  }

  private static ChannelInitializer<SocketChannel> initializer(Consumer<SocketChannel> steps) {
    return new ChannelInitializer<>() {
      @Override
      protected void initChannel(SocketChannel channel) {
        channel
            .config()
            .setTcpNoDelay(true)
            .setConnectTimeoutMillis(CONNECT_TIMEOUT_MILLIS)
            .setWriteBufferWaterMark(UNSENT_BYTES)
            // A few reads at a turn, so that one busy connection holds up no other.
            .setRecvByteBufAllocator(
                new AdaptiveRecvByteBufAllocator(32 << 10, 32 << 10, 256 << 10)
                    .maxMessagesPerRead(4));
        steps.accept(channel);
      }
    };
  }
}
