package dev.synod.app;

import dev.synod.app.example.Seats;
import dev.synod.app.example.Seats.Hall;
import dev.synod.app.example.Seats.Reserve;
import dev.synod.app.example.Seats.Reserved;
import dev.synod.app.example.Seats.ShowHall;
import dev.synod.app.local.LocalCluster;
import dev.synod.app.local.LocalNode;
import dev.synod.cluster.DecisionKey;
import dev.synod.cluster.Synod;
import dev.synod.machine.RequestId;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/** The committed directories of format 1, and calls like those that filled them. */
final class FormatOneFixture {
  static final Path ONE_VOTER = Path.of("test/fixtures/format-1");
  static final Path CLUSTER = Path.of("test/fixtures/format-1-cluster");
  static final Path LONG_NAME = Path.of("test/fixtures/format-1-long-name");

  private static final Duration TIMEOUT = Duration.ofSeconds(60);

  private FormatOneFixture() {}

  /** Nodes that run the named machines, all of which sell seats. */
  static LocalCluster cluster(Path home, List<String> machines, String... voters) {
    var cluster = new LocalCluster(home, voters);
    cluster.configure("include required(classpath(\"seats.conf\"))");
    machines.forEach(name -> cluster.onStart(system -> Synod.get(system).init(name, new Seats())));
    return cluster;
  }

  static String decide(LocalNode node, String name, String value) {
    return node.call(
            system ->
                Synod.get(system).decide(DecisionKey.create(String.class, name), value, TIMEOUT))
        .join();
  }

  /** The seat that this customer's order gets. */
  static int reserve(LocalNode node, String machine, int customer) {
    return node.call(
            system ->
                Synod.get(system)
                    .init(machine, new Seats())
                    .ask(
                        RequestId.of("order-" + customer),
                        new Reserve("customer-" + customer),
                        TIMEOUT)
                    .thenApply(reply -> ((Reserved) reply).seat()))
        .join();
  }

  static List<String> seated(LocalNode node, String machine) {
    return node.call(
            system ->
                Synod.get(system)
                    .init(machine, new Seats())
                    .query(new ShowHall(), TIMEOUT)
                    .thenApply(hall -> ((Hall) hall).customers()))
        .join();
  }

  static List<String> customers(int count) {
    return IntStream.rangeClosed(1, count).mapToObj(i -> "customer-" + i).toList();
  }
}
