package dev.synod.cluster.internal.link;

import static dev.synod.cluster.Nodes.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.cluster.Nodes;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ConnectionWatchTest {
  private static final int TIMEOUT_MILLIS = (int) Nodes.TIMEOUT.toMillis();

  private final AtomicInteger alarms = new AtomicInteger();
  private ServerSocket peer;
  private ConnectionWatch wire;

  @BeforeEach
  void lay() throws IOException {
    peer = new ServerSocket(0, 1, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));
    peer.setSoTimeout(TIMEOUT_MILLIS);
    wire = new ConnectionWatch("127.0.0.1", peer.getLocalPort(), alarms::incrementAndGet);
    wire.start();
  }

  @AfterEach
  void cut() throws IOException {
    wire.cut();
    peer.close();
  }

  @Test
  void aDeadPeerRaisesTheAlarmMoreThanOnce() throws IOException {
    Socket connection = peer.accept();
    peer.close();
    connection.close();

    eventually().until(() -> alarms.get() > 1);
  }

  @Test
  void aLivePeerThatDropsTheConnectionRaisesNone() throws IOException {
    for (int drops = 0; drops < 3; drops++) {
      peer.accept().close();
    }

    assertThat(alarms).hasValue(0);
  }

  @Test
  void aWireSendsNothingAndClosesWhenCut() throws IOException {
    try (Socket connection = peer.accept()) {
      connection.setSoTimeout(TIMEOUT_MILLIS);
      wire.cut();

      assertThat(connection.getInputStream().read()).isEqualTo(-1);
      assertThat(alarms).hasValue(0);
    }
  }
}
