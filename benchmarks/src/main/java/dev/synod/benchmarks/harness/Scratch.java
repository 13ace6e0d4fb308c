package dev.synod.benchmarks.harness;

import dev.synod.app.local.Loopback;
import dev.synod.benchmarks.node.Member;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** The directories and ports of one cluster. */
record Scratch(Path disk, Path sharedMemory, int firstPort) {
  private static final int MOST_NODES = 8;

  static Scratch create() throws IOException {
    if (Files.getFileStore(Path.of(System.getProperty("java.io.tmpdir"))).type().equals("tmpfs")) {
      throw new IOException("A sync to memory measures nothing: set TMPDIR to a real disk");
    }
    int firstPort = Loopback.freePorts(MOST_NODES * Member.PORTS, port -> false);
    return new Scratch(
        Files.createTempDirectory("synod-bench-"),
        Files.createTempDirectory(Path.of("/dev/shm"), "synod-bench-"),
        firstPort);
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
