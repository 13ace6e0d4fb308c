package dev.synod.app;

import dev.synod.cluster.Synod;
import dev.synod.internal.protocol.Outcome;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletionStage;
import org.apache.pekko.Done;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "voters",
    description = "Change the voters of a running cluster, one at a time.",
    subcommands = {
      VotersCommand.Add.class,
      VotersCommand.Remove.class,
      VotersCommand.Replace.class,
      VotersCommand.Repair.class
    })
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
final class VotersCommand {
  record Changed(List<String> voters) {}

  abstract static class OfVoters extends Change {
    @Override
    Outcome outcome(Synod synod) {
      List<String> voters = synod.status().voters();
      return new Outcome(new Changed(voters), "The voters are " + String.join(", ", voters) + ".");
    }
  }

  abstract static class OfVoter extends OfVoters {
    @Parameters(index = "0", paramLabel = "ID", description = "The voter's synod.node-id.")
    String id;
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

  @Command(
      name = "repair",
      description =
          "Go on with the voters that are left, where they are no intact majority. At least half must be left, and all of those up. If any runs on a copy, acknowledged writes may be lost.")
  static final class Repair extends OfVoters {
    @Option(
        names = "--lost",
        paramLabel = "ID",
        split = ",",
        description =
            "Your word that this voter's directory is gone for good, or will never be used again.")
    private Set<String> lost = new TreeSet<>();

    @Override
    CompletionStage<Done> begin(Synod synod) {
      return synod.repairVoters(lost, timeout);
    }
  }
}
