package dev.synod.app.local;

import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** The address that all child JVMs listen on, and its free ports. */
public final class Loopback {
  static final String HOST = "127.0.0.1";

  private Loopback() {}

  /**
   * The first of so many consecutive ports that are free and not reserved. They lie below the
   * ephemeral range, so that no connection takes the port of a JVM that is down.
   */
  public static int freePorts(int count, IntPredicate reserved) {
    return ThreadLocalRandom.current()
        .ints(1000, 20_000, 32_000)
        .filter(
            first ->
                IntStream.range(first, first + count)
                    .allMatch(port -> !reserved.test(port) && isFree(port)))
        .findFirst()
        .orElseThrow(() -> new IllegalStateException("No free port on " + HOST));
  }

  private static boolean isFree(int port) {
    try (var tcp = new ServerSocket(port, 1, InetAddress.getLoopbackAddress());
        var udp = new DatagramSocket(port, InetAddress.getLoopbackAddress())) {
      return tcp.isBound() && udp.isBound();
    } catch (IOException e) {
      return false;
    }
  }
}
