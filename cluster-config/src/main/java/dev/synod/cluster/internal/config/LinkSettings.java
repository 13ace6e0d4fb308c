package dev.synod.cluster.internal.config;

import com.typesafe.config.Config;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Optional;

/**
 * The keys under {@code synod.link}, and those of Artery that the link follows.
 *
 * @param bindHost the interface that Artery listens on
 * @param outboundHost the interface that Artery connects from, if it was given one
 * @param maxMessageBytes Artery's limit, since a message must be able to go either way
 */
public record LinkSettings(
    boolean enabled,
    int port,
    String bindHost,
    Optional<String> outboundHost,
    boolean tls,
    int maxMessageBytes) {

  public static final String PORT = "synod.link.port";

  private static final int MAX_PORT = 65_535;

  public static LinkSettings from(Config config, String canonicalHost) {
    Config artery = config.getConfig("pekko.remote.artery");
    int port = config.getInt(PORT);
    if (port < 0 || port > MAX_PORT) {
      throw SynodSettings.bad(PORT, "Give a port from 1 to 65535, or 0 for any free one.");
    }
    // A test that cuts Artery's connections means to cut the nodes apart.
    boolean enabled =
        config.getBoolean("synod.link.enabled") && !artery.getBoolean("advanced.test-mode");
    return new LinkSettings(
        enabled,
        port,
        bindHost(artery.getString("bind.hostname"), canonicalHost),
        Optional.of(artery.getString("advanced.tcp.outbound-client-hostname"))
            .filter(host -> !host.isEmpty()),
        artery.getString("transport").equals("tls-tcp"),
        Math.toIntExact(artery.getBytes("advanced.maximum-frame-size")));
  }

  private static String bindHost(String configured, String canonicalHost) {
    try {
      return switch (configured) {
        case "" -> canonicalHost;
        case "<getHostAddress>" -> InetAddress.getLocalHost().getHostAddress();
        case "<getHostName>" -> InetAddress.getLocalHost().getHostName();
        default -> configured;
      };
    } catch (UnknownHostException e) {
      throw SynodSettings.bad("pekko.remote.artery.bind.hostname", "It does not resolve: " + e);
    }
  }
}
