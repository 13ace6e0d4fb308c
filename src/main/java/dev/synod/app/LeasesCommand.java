package dev.synod.app;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "leases",
    description = "List the leases that are held, with their holders and tokens.")
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
final class LeasesCommand implements Callable<Integer> {

  record Lease(String name, Optional<String> node, OptionalLong token, long timeoutMillis) {}

  record Listing(List<Lease> leases) {}

  @Mixin private final Client client = new Client();
  @Mixin private final Output output = new Output();

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      defaultValue = "10",
      converter = Seconds.class,
      description = "How long to wait for a majority of voters. Default: ${DEFAULT-VALUE}.")
  private Duration timeout;

  @Override
  public Integer call() {
    List<Lease> leases =
        client.run((synod, voters) -> synod.leases(timeout).toCompletableFuture().join()).stream()
            .map(
                held ->
                    new Lease(held.name(), held.node(), held.token(), held.timeout().toMillis()))
            .toList();
    output.result(
        new Listing(leases), leases.isEmpty() ? List.of("No lease is held.") : describe(leases));
    return Exit.OK.code();
  }

  private static List<String> describe(List<Lease> leases) {
    var rows = new ArrayList<>(List.of(List.of("NODE", "TOKEN", "TIMEOUT", "LEASE")));
    for (Lease lease : leases) {
      rows.add(
          List.of(
              lease.node().orElse("-"),
              lease.token().isPresent() ? Long.toString(lease.token().getAsLong()) : "-",
              lease.timeoutMillis() + " ms",
              lease.name()));
    }
    return Output.table(rows);
  }
}
