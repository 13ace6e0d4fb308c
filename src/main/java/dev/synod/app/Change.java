package dev.synod.app;

import dev.synod.cluster.Synod;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionStage;
import org.apache.pekko.Done;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** A command that asks a running cluster for one change, and waits for the outcome. */
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
abstract class Change implements Callable<Integer> {
  /** What is printed with {@code --json}, and without. */
  record Outcome(Object value, String text) {}

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      defaultValue = "60",
      converter = Seconds.class,
      description =
          "How long to wait. A change that has begun finishes by itself. Default: ${DEFAULT-VALUE}.")
  Duration timeout;

  @Mixin private final Client client = new Client();
  @Mixin private final Output output = new Output();

  abstract CompletionStage<Done> begin(Synod synod);

  /** Called once the change is made. */
  abstract Outcome outcome(Synod synod);

  @Override
  public Integer call() {
    Outcome outcome =
        client.run(
            (synod, configured) -> {
              begin(synod).toCompletableFuture().join();
              return outcome(synod);
            });
    output.result(outcome.value(), List.of("Done. " + outcome.text()));
    return Exit.OK.code();
  }
}
