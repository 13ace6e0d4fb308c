package dev.synod.app;

import dev.synod.cluster.Synod;
import dev.synod.internal.protocol.Outcome;
import dev.synod.status.GroupStatus;
import dev.synod.status.NodeStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionStage;
import org.apache.pekko.Done;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "machines",
    description = "List the machines with their sizes, versions and problems, or act on one.",
    subcommands = {
      MachinesCommand.Skip.class,
      MachinesCommand.Repair.class,
      MachinesCommand.Delete.class
    })
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
final class MachinesCommand implements Callable<Integer> {
  private static final Set<String> BUILT_IN =
      Set.of("synod.roster", "synod.decisions", "synod.leases");

  /**
   * One machine, over all voters.
   *
   * @param version the highest that a voter has in force, or 0 if none runs the machine
   * @param runsOn the voters that have a replica of it
   * @param problems by voter
   * @param bytes the most that a voter keeps of it
   */
  record Machine(
      String name,
      int version,
      List<String> runsOn,
      SortedMap<String, String> problems,
      long bytes) {}

  record Listing(boolean healthy, List<Machine> machines, List<String> silent) {}

  @Mixin private final Survey survey = new Survey();
  @Mixin private final Output output = new Output();

  @Override
  public Integer call() {
    Survey.Answers answers = survey.take();
    List<Machine> machines = machinesOf(answers.voters());
    boolean healthy =
        answers.silent().isEmpty()
            && machines.stream().allMatch(machine -> machine.problems().isEmpty());
    var listing = new Listing(healthy, machines, answers.silent());
    output.result(listing, describe(listing));
    return Exit.okIf(healthy).code();
  }

  private static List<Machine> machinesOf(Map<String, NodeStatus> voters) {
    var byName = new TreeMap<String, Map<String, GroupStatus>>();
    voters.forEach(
        (id, voter) -> {
          for (GroupStatus group : voter.groups()) {
            if (!BUILT_IN.contains(group.name()) || group.problem().isPresent()) {
              byName.computeIfAbsent(group.name(), unused -> new TreeMap<>()).put(id, group);
            }
          }
        });
    return byName.entrySet().stream().map(e -> machine(e.getKey(), e.getValue())).toList();
  }

  private static Machine machine(String name, Map<String, GroupStatus> byVoter) {
    var problems = new TreeMap<String, String>();
    byVoter.forEach((id, group) -> group.problem().ifPresent(text -> problems.put(id, text)));
    int version = byVoter.values().stream().mapToInt(GroupStatus::version).max().orElse(0);
    List<String> runsOn =
        byVoter.entrySet().stream()
            .filter(voter -> voter.getValue().version() > 0)
            .map(Map.Entry::getKey)
            .toList();
    long bytes = byVoter.values().stream().mapToLong(GroupStatus::bytes).max().orElse(0);
    return new Machine(name, version, runsOn, problems, bytes);
  }

  private static List<String> describe(Listing listing) {
    var rows =
        new ArrayList<>(List.of(List.of("MACHINE", "BYTES", "VERSION", "RUNS ON", "PROBLEM ON")));
    var notes = new ArrayList<String>();
    for (Machine machine : listing.machines()) {
      String troubled = String.join(",", machine.problems().keySet());
      rows.add(
          List.of(
              machine.name(),
              Long.toString(machine.bytes()),
              StatusCommand.version(machine.version()),
              machine.runsOn().isEmpty() ? "-" : String.join(",", machine.runsOn()),
              troubled.isEmpty() ? "-" : troubled));
      machine.problems().forEach((id, text) -> notes.add(id + ": " + machine.name() + ": " + text));
    }
    listing.silent().forEach(id -> notes.add(id + ": no answer"));
    var lines = new ArrayList<>(Output.table(rows));
    lines.add("");
    lines.addAll(notes.isEmpty() ? List.of("No machine has a problem.") : notes);
    return lines;
  }

  abstract static class Order extends Change {
    @Parameters(
        paramLabel = "NAME",
        description = "The machine. Put -- before a name that starts with a dash.")
    String machine;

    @Spec private CommandSpec command;

    @Override
    public Integer call() {
      // They would be the listing's, and the order would go to the cluster of the default file.
      if (!command.parent().commandLine().getParseResult().matchedOptions().isEmpty()) {
        throw new Failure(
            Exit.BAD_INPUT, "Put the options after \"%s\".".formatted(command.name()));
      }
      return super.call();
    }
  }

  @Command(
      name = "skip",
      description = "Take the command at which a machine is stuck out of its history.")
  static final class Skip extends Order {
    record Skipped(String machine, long slot) {}

    @Option(
        names = "--slot",
        paramLabel = "N",
        required = true,
        description = "The slot that the machine's problem names.")
    private long slot;

    @Option(
        names = "--command",
        paramLabel = "N",
        description = "The command within the slot, as the problem names it. The default is 0.")
    private int index;

    @Override
    CompletionStage<Done> begin(Synod synod) {
      return synod.skipCommand(machine, slot, index, timeout);
    }

    @Override
    Outcome outcome(Synod synod) {
      return new Outcome(
          new Skipped(machine, slot),
          "\"%s\" skips the command in slot %d.".formatted(machine, slot));
    }
  }

  @Command(name = "delete", description = "Delete a machine with its state, for good.")
  static final class Delete extends Order {
    record Deleted(String deleted) {}

    /** A mistyped name must not look like success. */
    @Override
    CompletionStage<Done> begin(Synod synod) {
      return synod
          .machines(timeout)
          .thenCompose(
              names -> {
                if (!names.contains(machine) && !BUILT_IN.contains(machine)) {
                  throw new Failure(Exit.FAILED, "There is no machine \"%s\".".formatted(machine));
                }
                return synod.delete(machine, timeout);
              });
    }

    @Override
    Outcome outcome(Synod synod) {
      return new Outcome(new Deleted(machine), "\"%s\" is deleted.".formatted(machine));
    }
  }

  @Command(name = "repair", description = "Give all replicas of a machine the state of one.")
  static final class Repair extends Order {
    record Repaired(String machine, String source) {}

    @Option(
        names = "--source",
        paramLabel = "ID",
        required = true,
        description = "The voter whose state is to be kept.")
    private String source;

    @Override
    CompletionStage<Done> begin(Synod synod) {
      return synod.repairMachine(machine, source, timeout);
    }

    @Override
    Outcome outcome(Synod synod) {
      return new Outcome(
          new Repaired(machine, source),
          "The replicas of \"%s\" are taking the state of %s.".formatted(machine, source));
    }
  }
}
