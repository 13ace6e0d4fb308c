package dev.synod.benchmarks.harness;

import dev.synod.benchmarks.node.Member;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

/** The directories and ports of one cluster. */
record Scratch(Path disk, Path sharedMemory, int firstPort) {
  private static final int MOST_NODES = 8;

  static Scratch create() throws IOException {
    if (Files.getFileStore(Path.of(System.getProperty("java.io.tmpdir"))).type().equals("tmpfs")) {
      throw new IOException("A sync to memory measures nothing: set TMPDIR to a real disk");
    }
    int firstPort = freePorts(MOST_NODES * Member.PORTS);
    return new Scratch(
        Files.createTempDirectory("synod-bench-"),
        Files.createTempDirectory(Path.of("/dev/shm"), "synod-bench-"),
        firstPort);
  }

  /** They lie below the ephemeral range, so no connection takes the port of a node that is down. */
  private static int freePorts(int count) throws IOException {
    for (int attempt = 1; ; attempt++) {
      int first = ThreadLocalRandom.current().nextInt(20_000, 32_000);
      try {
        for (int port = first; port < first + count; port++) {
          new ServerSocket(port, 1, InetAddress.getLoopbackAddress()).close();
          new DatagramSocket(port, InetAddress.getLoopbackAddress()).close();
        }
        return first;
      } catch (BindException taken) {
        if (attempt == 20) {
          throw taken;
        }
      }
    }
  }

  Path home(int node) {
    return disk.resolve("node-" + node);
  }

  void delete() {
    for (Path root : List.of(disk, sharedMemory)) {
      try (Stream<Path> paths = Files.walk(root)) {
        for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
          Files.delete(path);
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
