package dev.synod.app;

import dev.synod.app.example.BoxOffice;
import dev.synod.app.example.Seats.Reserved;
import dev.synod.app.local.LocalCluster;
import dev.synod.app.local.LocalNode;
import dev.synod.cluster.DecisionKey;
import dev.synod.cluster.Synod;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/**
 * The committed data directory of format 1, and how it was made. Once that format is released the
 * directory must never be made again: later versions have to open these very bytes.
 */
final class FormatOneFixture {
  static final Path DIRECTORY = Path.of("test/fixtures/format-1");
  static final DecisionKey<String> REGION = DecisionKey.create(String.class, "home-region");
  static final int CUSTOMERS = 30;

  private FormatOneFixture() {}

  /** Run it in the module's directory, on the test class path. */
  public static void main(String[] args) throws IOException {
    Path home = Files.createTempDirectory("synod-fixture-");
    try (var cluster = cluster(home)) {
      cluster.configure(
          "synod { snapshot-after = 2KiB, journal { segment-size = 16KiB, spare-segments = 0 } }");
      LocalNode node = cluster.node("a");
      cluster.start(node);
      node.call(system -> Synod.get(system).decide(REGION, "eu-west", Duration.ofSeconds(60)))
          .join();
      for (int customer = 1; customer <= CUSTOMERS; customer++) {
        reserve(node, customer);
      }
      node.stop();
      Directories.copy(node.dataDir(), DIRECTORY);
    }
    Directories.delete(home);
  }

  static LocalCluster cluster(Path home) {
    var cluster = new LocalCluster(home, "a");
    cluster.configure("include required(classpath(\"seats.conf\"))");
    cluster.onStart(BoxOffice::new);
    return cluster;
  }

  static int reserve(LocalNode node, int customer) {
    return node.call(
            system ->
                new BoxOffice(system)
                    .reserve("order-" + customer, "customer-" + customer)
                    .thenApply(reply -> ((Reserved) reply).seat()))
        .join();
  }
}
