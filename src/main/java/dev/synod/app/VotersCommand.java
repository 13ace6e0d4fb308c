package dev.synod.app;

import dev.synod.cluster.Synod;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionStage;
import org.apache.pekko.Done;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "voters",
    description = "Change the voters of a running cluster, one at a time.",
    subcommands = {
      VotersCommand.Add.class,
      VotersCommand.Remove.class,
      VotersCommand.Replace.class
    })
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
final class VotersCommand {
  record Changed(List<String> voters) {}

  abstract static class Change implements Callable<Integer> {
    @Parameters(index = "0", paramLabel = "ID", description = "The voter's synod.node-id.")
    String id;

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

    @Override
    public Integer call() {
      List<String> voters =
          client.run(
              (synod, configured) -> {
                begin(synod).toCompletableFuture().join();
                return synod.status().voters();
              });
      output.result(
          new Changed(voters), List.of("Done. The voters are " + String.join(", ", voters) + "."));
      return Exit.OK.code();
    }
  }

  @Command(name = "add", description = "Make a voter of a node that runs on an empty directory.")
  static final class Add extends Change {
    @Parameters(index = "1", paramLabel = "ADDRESS", description = "Where it listens: host:port.")
    private String address;

    @Override
    CompletionStage<Done> begin(Synod synod) {
      return synod.addVoter(id, address, timeout);
    }
  }

  @Command(name = "remove", description = "Remove a voter, dead or alive.")
  static final class Remove extends Change {
    @Override
    CompletionStage<Done> begin(Synod synod) {
      return synod.removeVoter(id, timeout);
    }
  }

  @Command(name = "replace", description = "Readmit a voter that now runs on an empty directory.")
  static final class Replace extends Change {
    @Override
    CompletionStage<Done> begin(Synod synod) {
      return synod.replaceVoter(id, timeout);
    }
  }
}
