package dev.synod.app;

import dev.synod.cluster.Synod;
import dev.synod.status.GroupStatus;
import dev.synod.status.NodeStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "status",
    description = "Show what each voter reports. Exits with 0 only if all are ready.")
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
final class StatusCommand implements Callable<Integer> {
  /**
   * What the voters said.
   *
   * @param silent the voters in the roster that did not answer
   */
  record Survey(boolean healthy, SortedMap<String, NodeStatus> nodes, List<String> silent) {}

  @Mixin private final Client client = new Client();
  @Mixin private final Output output = new Output();

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      defaultValue = "10",
      converter = Seconds.class,
      description = "How long to wait for a voter. Default: ${DEFAULT-VALUE}.")
  private Duration timeout;

  @Override
  public Integer call() {
    Survey survey = client.run(this::survey);
    output.result(survey, describe(survey));
    return Exit.okIf(survey.healthy()).code();
  }

  private Survey survey(Synod synod, Set<String> configured) {
    SortedMap<String, NodeStatus> nodes = ask(synod, configured);
    if (nodes.isEmpty()) {
      throw new Failure(
          Exit.NO_ANSWER,
          "None of the voters %s answered. Check their addresses, that they can reach this host, and their actor system's name, as in \"orders@orders-0:17355\"."
              .formatted(configured));
    }
    // The stored roster outranks the file, which may lack voters and list former ones.
    var roster = new TreeSet<String>();
    nodes.values().stream()
        .filter(node -> node.role() != NodeStatus.Role.NOT_VOTING)
        .flatMap(node -> Stream.concat(node.voters().stream(), node.changingTo().stream()))
        .forEach(roster::add);
    Set<String> expected = roster.isEmpty() ? configured : roster;
    nodes.putAll(ask(synod, expected.stream().filter(id -> !configured.contains(id)).toList()));
    return new Survey(
        expected.stream().allMatch(id -> nodes.containsKey(id) && isWell(nodes.get(id))),
        nodes,
        expected.stream().filter(id -> !nodes.containsKey(id)).toList());
  }

  private SortedMap<String, NodeStatus> ask(Synod synod, Collection<String> ids) {
    var asked = new TreeMap<String, CompletableFuture<Optional<NodeStatus>>>();
    for (String id : ids) {
      var answer = synod.statusOf(id, timeout).toCompletableFuture();
      asked.put(id, answer.handle((status, silence) -> Optional.ofNullable(status)));
    }
    var answers = new TreeMap<String, NodeStatus>();
    asked.forEach((id, answer) -> answer.join().ifPresent(status -> answers.put(id, status)));
    return answers;
  }

  private static boolean isWell(NodeStatus node) {
    return node.ready() && problems(node).isEmpty();
  }

  static String condition(NodeStatus node) {
    String role = node.role().name().toLowerCase(Locale.ROOT).replace('_', ' ');
    return role + (node.ready() ? ", ready" : ", not ready");
  }

  private static List<String> describe(Survey survey) {
    var nodes = new ArrayList<>(List.of(List.of("NODE", "STATE", "LEADER", "VOTERS", "CLUSTER")));
    var groups =
        new ArrayList<>(
            List.of(List.of("NODE", "GROUP", "LEADER", "EPOCH", "DECIDED", "APPLIED", "LAG")));
    var problems = new ArrayList<String>();
    survey
        .nodes()
        .forEach(
            (id, node) -> {
              nodes.add(row(id, node));
              node.groups().forEach(group -> groups.add(row(id, group)));
              problems(node).forEach(problem -> problems.add(id + ": " + problem));
            });
    survey.silent().forEach(id -> nodes.add(List.of(id, "no answer", "-", "-", "-")));
    var lines = new ArrayList<>(Output.table(nodes));
    lines.add("");
    lines.addAll(Output.table(groups));
    lines.add("");
    lines.addAll(problems);
    lines.add(survey.healthy() ? "Every voter is ready." : "Not every voter is ready.");
    return lines;
  }

  private static List<String> row(String id, NodeStatus node) {
    String target = node.changingTo().isEmpty() ? "" : " -> " + String.join(",", node.changingTo());
    return List.of(
        id,
        condition(node),
        node.leader().orElse("-"),
        String.join(",", node.voters()) + target,
        node.clusterId().orElse("-"));
  }

  private static List<String> row(String id, GroupStatus group) {
    return List.of(
        id,
        group.name(),
        group.leader().orElse("-"),
        Long.toString(group.epoch()),
        Long.toString(group.decided()),
        Long.toString(group.applied()),
        String.join(
            ",", new TreeMap<>(group.lag()).entrySet().stream().map(Map.Entry::toString).toList()));
  }

  private static List<String> problems(NodeStatus node) {
    var ofGroups = node.groups().stream().map(g -> g.problem().map(text -> g.name() + ": " + text));
    return Stream.concat(Stream.of(node.problem(), node.storageError()), ofGroups)
        .flatMap(Optional::stream)
        .toList();
  }
}
