package dev.synod.cluster.internal.link;

import java.io.IOException;
import java.io.OutputStream;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import jdk.net.ExtendedSocketOptions;

/**
 * An idle connection to a peer's Artery port. The kernel closes it the moment that the process
 * dies, and refuses the next one, long before any timeout could tell. It carries no byte.
 */
final class ConnectionWatch {
  private static final int CONNECT_TIMEOUT_MILLIS = 1000;
  private static final int KEEP_ALIVE_SECONDS = 30;
  private static final long LONGEST_PAUSE_MILLIS = 500;
  private static final Duration LASTING = Duration.ofSeconds(1);

  /** A heartbeat still on its way would revive the peer, so the alarm is repeated for a while. */
  private static final long ALARMS_END_MILLIS = 128;

  private final String host;
  private final int port;
  private final Runnable alarm;
  private final Thread thread;
  private long pauseMillis;

  ConnectionWatch(String host, int port, Runnable alarm) {
    this.host = host;
    this.port = port;
    this.alarm = alarm;
    thread = new Thread(this::watch, "synod-connection-watch-" + host + ":" + port);
    thread.setDaemon(true);
  }

  void start() {
    thread.start();
  }

  /** An interrupt closes the channel that the thread is blocked on. */
  void cut() {
    thread.interrupt();
  }

  private void watch() {
    boolean wasConnected = false;
    try {
      while (true) {
        try {
          wasConnected |= holdConnection();
        } catch (ConnectException refused) {
          if (wasConnected) {
            wasConnected = false;
            raiseAlarm();
          }
        } catch (IOException unreachable) {
          // This says nothing of the process. Heartbeats will tell.
        }
        Thread.sleep(pauseMillis);
        pauseMillis = Math.min(2 * pauseMillis + 1, LONGEST_PAUSE_MILLIS);
      }
    } catch (InterruptedException cut) {
      // The thread ends here.
    }
  }

  /** Blocks for as long as the connection lasts, and returns whether it reached the peer. */
  private boolean holdConnection() throws IOException {
    try (var channel = SocketChannel.open()) {
      Socket socket = channel.socket();
      socket.connect(new InetSocketAddress(host, port), CONNECT_TIMEOUT_MILLIS);
      // Dialling a free local port can connect a socket to itself, and keep the peer from its port.
      if (socket.getLocalSocketAddress().equals(socket.getRemoteSocketAddress())) {
        return false;
      }
      long connectedAt = System.nanoTime();
      awaitClose(socket);
      // A proxy that accepts and closes at once must not make this spin.
      if (System.nanoTime() - connectedAt > LASTING.toNanos()) {
        pauseMillis = 0;
      }
      return true;
    }
  }

  private static void awaitClose(Socket socket) {
    try {
      // A machine that loses power closes nothing, and this frees the watch for its return.
      socket.setKeepAlive(true);
      if (socket.supportedOptions().contains(ExtendedSocketOptions.TCP_KEEPIDLE)) {
        socket.setOption(ExtendedSocketOptions.TCP_KEEPIDLE, KEEP_ALIVE_SECONDS);
      }
      socket.getInputStream().transferTo(OutputStream.nullOutputStream());
    } catch (IOException reset) {
      // A reset is a close too.
    }
  }

  private void raiseAlarm() throws InterruptedException {
    alarm.run();
    for (long wait = 4; wait <= ALARMS_END_MILLIS; wait *= 2) {
      Thread.sleep(wait);
      alarm.run();
    }
  }
}
