package dev.synod.app;

import dev.synod.cluster.Synod;
import dev.synod.internal.protocol.Outcome;
import java.util.List;
import java.util.concurrent.CompletionStage;
import org.apache.pekko.Done;
import picocli.CommandLine.Command;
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

  abstract static class OfVoter extends Change {
    @Parameters(index = "0", paramLabel = "ID", description = "The voter's synod.node-id.")
    String id;

    @Override
    Outcome outcome(Synod synod) {
      List<String> voters = synod.status().voters();
      return new Outcome(new Changed(voters), "The voters are " + String.join(", ", voters) + ".");
    }
  }

  @Command(name = "add", description = "Make a voter of a node that runs on an empty directory.")
  static final class Add extends OfVoter {
    @Parameters(index = "1", paramLabel = "ADDRESS", description = "Where it listens: host:port.")
    private String address;

    @Override
    CompletionStage<Done> begin(Synod synod) {
      return synod.addVoter(id, address, timeout);
    }
  }

  @Command(name = "remove", description = "Remove a voter, dead or alive.")
  static final class Remove extends OfVoter {
    @Override
    CompletionStage<Done> begin(Synod synod) {
      return synod.removeVoter(id, timeout);
    }
  }

  @Command(name = "replace", description = "Readmit a voter that now runs on an empty directory.")
  static final class Replace extends OfVoter {
    @Override
    CompletionStage<Done> begin(Synod synod) {
      return synod.replaceVoter(id, timeout);
    }
  }
}
