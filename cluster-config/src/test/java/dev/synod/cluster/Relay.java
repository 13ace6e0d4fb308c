package dev.synod.cluster;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;

/**
 * Forwards a loopback port to another, and imitates a network that loses connections unannounced.
 */
public final class Relay implements AutoCloseable {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  private final ServerSocket listener;
  private final int target;
  private final List<Pair> pairs = new CopyOnWriteArrayList<>();
  private final CountDownLatch closed = new CountDownLatch(1);
  private volatile boolean silencingNew;
  private volatile long stallAfter = Long.MAX_VALUE;

  private static final class Pair {
    final Socket caller;
    final Socket callee = new Socket();
    volatile boolean silent;
    volatile boolean hungUp;

    Pair(Socket caller) {
      this.caller = caller;
    }
  }

  /** {@code port} may be 0 for any. */
  public Relay(int port, int target) {
    this.target = target;
    try {
      listener = new ServerSocket(port, 50, LOOPBACK);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    run(this::accept);
  }

  public int port() {
    return listener.getLocalPort();
  }

  /** The present connections stay open and pass nothing more, not even a close. */
  public void silence() {
    pairs.forEach(pair -> pair.silent = true);
  }

  public void silenceNewConnections(boolean silencing) {
    silencingNew = silencing;
  }

  /** A connection that has carried this much in one direction is read no further. */
  public void stallAfter(long bytes) {
    stallAfter = bytes;
  }

  /** How many silent connections their callers have yet to close. */
  public long stillTrusted() {
    return pairs.stream().filter(pair -> pair.silent && !pair.hungUp).count();
  }

  private void accept() throws IOException {
    while (true) {
      var pair = new Pair(listener.accept());
      pair.silent = silencingNew;
      pairs.add(pair);
      run(() -> serve(pair));
    }
  }

  private void serve(Pair pair) throws IOException, InterruptedException {
    try (Socket caller = pair.caller) {
      if (!pair.silent) {
        pair.callee.connect(new InetSocketAddress(LOOPBACK, target));
        pair.callee.setTcpNoDelay(true);
        caller.setTcpNoDelay(true);
        run(() -> copy(pair, pair.callee, caller));
      }
      copy(pair, caller, pair.callee);
    } finally {
      pair.hungUp = true;
    }
  }

  private void copy(Pair pair, Socket from, Socket to) throws IOException, InterruptedException {
    var buffer = new byte[16 << 10];
    long total = 0;
    try {
      for (int count; (count = from.getInputStream().read(buffer)) >= 0; ) {
        total += count;
        if (total > stallAfter) {
          closed.await();
        }
        if (!pair.silent) {
          to.getOutputStream().write(buffer, 0, count);
        }
      }
    } finally {
      if (!pair.silent) {
        to.close();
      }
    }
  }

  private interface Work {
    void run() throws IOException, InterruptedException;
  }

  private static void run(Work work) {
    var thread =
        new Thread(
            () -> {
              try {
                work.run();
              } catch (IOException | InterruptedException ended) {
                // A socket has closed.
              }
            },
            "relay");
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public void close() throws IOException {
    listener.close();
    closed.countDown();
    for (Pair pair : pairs) {
      pair.caller.close();
      pair.callee.close();
    }
  }
}
