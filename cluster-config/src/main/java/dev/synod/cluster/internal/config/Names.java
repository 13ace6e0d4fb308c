package dev.synod.cluster.internal.config;

import java.net.URI;
import java.net.URISyntaxException;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.pekko.actor.Address;

/**
 * Node ids and addresses, from what people type to the one form that Synod compares. Each refusal
 * is an {@link IllegalArgumentException} that gives the remedy.
 */
public final class Names {
  private static final Pattern NODE_ID = Pattern.compile("[A-Za-z0-9][A-Za-z0-9_-]{0,63}");
  private static final Pattern ADDRESS =
      Pattern.compile(
          "(?:(?:pekko|tcp)://)?(?:(?<system>[\\w-]+)@)?"
              + "(?<host>\\[[^\\[\\]]*]|[^\\h:/@]+)\\h*:\\h*(?<port>[0-9]{1,9})/?");
  private static final Pattern PADDING = Pattern.compile("^[\\h\\v]+|[\\h\\v]+$");
  private static final Set<String> WILDCARDS = Set.of("0.0.0.0", "[::]");
  private static final int MAX_ADDRESS_LENGTH = 512;
  private static final int MAX_PORT = 65_535;

  private Names() {}

  public static String nodeId(String typed) {
    String id = trim(typed);
    if (!NODE_ID.matcher(id).matches()) {
      throw refusal(
          typed, "is not a node id. Use 1 to 64 letters, digits, '-' or '_', as in orders-0");
    }
    return id;
  }

  /** Returns {@code host:port}. The host keeps its case, because Artery compares it exactly. */
  public static String address(String typed, String systemName) {
    return address(arteryAddress(typed, systemName));
  }

  public static String address(Address artery) {
    return artery.getHost().orElse("") + ":" + artery.getPort().orElse(0);
  }

  public static Address arteryAddress(String typed, String systemName) {
    if (typed.length() > MAX_ADDRESS_LENGTH) {
      throw refusal(typed.substring(0, 40) + "...", "is too long for an address. Write host:port");
    }
    Matcher parts = ADDRESS.matcher(trim(typed));
    if (!parts.matches()) {
      throw refusal(
          typed,
          "is not a host and a port. Write it as in \"orders-0:17355\" or \"[fd00::1]:17355\"");
    }
    String system = parts.group("system");
    if (system != null && !system.equals(systemName)) {
      throw refusal(
          typed,
          "names another actor system than this one, %s. Give all nodes the same system name"
              .formatted(systemName));
    }
    int port = Integer.parseInt(parts.group("port"));
    if (port < 1 || port > MAX_PORT) {
      throw refusal(typed, "has no usable port. Give the voter a fixed one, from 1 to 65535");
    }
    String host = parts.group("host");
    if (WILDCARDS.contains(host) || !isHost(host)) {
      throw refusal(
          typed,
          "has no usable host. Give the voter's IP address, or a name of letters, digits, '-' and"
              + " '.'");
    }
    return new Address("pekko", systemName, host, port);
  }

  /** Artery parses each recipient's path as a URI. */
  private static boolean isHost(String host) {
    try {
      return host.equals(new URI("pekko://" + host).getHost());
    } catch (URISyntaxException e) {
      return false;
    }
  }

  static String trim(String typed) {
    return PADDING.matcher(typed).replaceAll("");
  }

  private static IllegalArgumentException refusal(String typed, String why) {
    return new IllegalArgumentException("\"" + typed + "\" " + why + ".");
  }
}
