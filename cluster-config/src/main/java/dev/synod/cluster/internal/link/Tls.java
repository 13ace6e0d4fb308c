package dev.synod.cluster.internal.link;

import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.ssl.SslHandler;
import java.util.List;
import java.util.concurrent.Executor;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSession;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.remote.artery.tcp.SSLEngineProvider;
import org.apache.pekko.remote.artery.tcp.SSLEngineProviderSetup;
import scala.Option;
import scala.Tuple2;
import scala.jdk.javaapi.CollectionConverters;
import scala.reflect.ClassTag;

/** Artery's TLS: the same provider of engines, asked the same questions about each peer. */
final class Tls {
  private final SSLEngineProvider provider;
  private final Executor blocking;

  Tls(SSLEngineProvider provider, Executor blocking) {
    this.provider = provider;
    this.blocking = blocking;
  }

  static SSLEngineProvider providerOf(ExtendedActorSystem system) {
    return system
        .settings()
        .setup()
        .get(SSLEngineProviderSetup.class)
        .map(setup -> setup.sslEngineProvider().apply(system))
        .orElseGet(() -> configuredProvider(system));
  }

  private static SSLEngineProvider configuredProvider(ExtendedActorSystem system) {
    List<Tuple2<Class<?>, Object>> arguments = List.of(new Tuple2<>(ActorSystem.class, system));
    return system
        .dynamicAccess()
        .<SSLEngineProvider>createInstanceFor(
            system.settings().config().getString("pekko.remote.artery.ssl.ssl-engine-provider"),
            CollectionConverters.asScala(arguments).toList(),
            ClassTag.apply(SSLEngineProvider.class))
        .get();
  }

  ChannelHandler forListener(String host, int port) {
    return handler(provider.createServerSSLEngine(host, port));
  }

  ChannelHandler forDialler(String host, int port) {
    return handler(provider.createClientSSLEngine(host, port));
  }

  void verifyAsListener(String host, ChannelPipeline pipeline) throws SSLException {
    refuseIf(provider.verifyServerSession(host, sessionOf(pipeline)));
  }

  void verifyAsDialler(String host, ChannelPipeline pipeline) throws SSLException {
    refuseIf(provider.verifyClientSession(host, sessionOf(pipeline)));
  }

  private ChannelHandler handler(SSLEngine engine) {
    var handler = new SslHandler(engine, blocking);
    // The link's own handshake has the deadline, and a closing peer is not waited for.
    handler.setHandshakeTimeoutMillis(0);
    handler.setCloseNotifyFlushTimeoutMillis(100);
    return handler;
  }

  private static SSLSession sessionOf(ChannelPipeline pipeline) {
    return pipeline.get(SslHandler.class).engine().getSession();
  }

  private static void refuseIf(Option<Throwable> objection) throws SSLException {
    if (objection.isDefined()) {
      throw new SSLException("Artery's SSLEngineProvider refuses the peer", objection.get());
    }
  }
}
