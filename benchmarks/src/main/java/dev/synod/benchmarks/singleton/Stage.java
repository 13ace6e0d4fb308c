package dev.synod.benchmarks.singleton;

import dev.synod.app.local.LocalCluster;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A local cluster of voters a, b and c in a directory that ends with it. */
final class Stage implements AutoCloseable {
  final LocalCluster cluster;
  private final Path home;

  Stage() throws IOException {
    // The nodes inherit this class path, on which Aeron's Agrona hides the one that Pekko needs.
    System.setProperty(
        "java.class.path",
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
            .filter(entry -> !entry.contains("aeron-all"))
            .collect(Collectors.joining(File.pathSeparator)));
    home = Files.createTempDirectory("synod-bench-");
    cluster = new LocalCluster(home, "a", "b", "c");
  }

  @Override
  public void close() throws IOException {
    cluster.close();
    try (Stream<Path> paths = Files.walk(home)) {
      for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(path);
      }
    }
  }
}
