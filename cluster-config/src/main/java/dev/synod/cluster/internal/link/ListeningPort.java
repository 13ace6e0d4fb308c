package dev.synod.cluster.internal.link;

import dev.synod.cluster.internal.config.LinkSettings;
import dev.synod.cluster.internal.config.SynodSettings;
import dev.synod.internal.protocol.LinkMessage.Offer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.util.Collection;

/**
 * A voter's port. It is bound before Netty has loaded, so that a start fails at once without it.
 */
record ListeningPort(ServerSocketChannel socket, Offer offer) {
  private static final int MAX_PORT = 65_535;
  private static final int PENDING_ACCEPTS = 1024;

  static ListeningPort bind(LinkSettings settings, Collection<String> voters) {
    try {
      ServerSocketChannel socket = open(settings);
      int port = socket.socket().getLocalPort();
      if (settings.port() == 0 && voters.stream().anyMatch(voter -> voter.endsWith(":" + port))) {
        // A voter that has yet to start on this machine will need it.
        try (socket) {
          return bind(settings, voters);
        }
      }
      return new ListeningPort(socket, new Offer(port, Secrets.newSecret()));
    } catch (IOException e) {
      throw SynodSettings.bad(
          LinkSettings.PORT,
          "Cannot listen on %s:%d (%s). Give a port that is free and is not Artery's, or 0 for any."
              .formatted(settings.bindHost(), settings.port(), e.getMessage()));
    }
  }

  /** Whether an offer from elsewhere can be dialled at all. */
  static boolean isSound(Offer offer) {
    return offer.port() > 0 && offer.port() <= MAX_PORT && !offer.secret().isEmpty();
  }

  private static ServerSocketChannel open(LinkSettings settings) throws IOException {
    ServerSocketChannel socket = ServerSocketChannel.open();
    try {
      socket
          .socket()
          .bind(new InetSocketAddress(settings.bindHost(), settings.port()), PENDING_ACCEPTS);
      return socket;
    } catch (IOException e) {
      socket.close();
      throw e;
    }
  }

  void close() {
    try {
      socket.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
