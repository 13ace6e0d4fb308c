package dev.synod.app;

import dev.synod.status.GroupStatus;
import dev.synod.status.NodeStatus;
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
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "status",
    description =
        "Show what each voter reports. Exits with 0 only if all are ready and have no problem.")
final class StatusCommand implements Callable<Integer> {
  /**
   * What the voters said.
   *
   * @param silent the voters in the roster that did not answer
   */
  record Report(boolean healthy, SortedMap<String, NodeStatus> nodes, List<String> silent) {}

  @Mixin private final Survey survey = new Survey();
  @Mixin private final Output output = new Output();

  @Override
  public Integer call() {
    Survey.Answers answers = survey.take();
    Collection<NodeStatus> voters = answers.voters().values();
    boolean ready = answers.silent().isEmpty() && voters.stream().allMatch(NodeStatus::ready);
    boolean healthy =
        ready
            && clusters(answers.nodes()).size() <= 1
            && voters.stream().allMatch(voter -> problems(voter).isEmpty());
    var report = new Report(healthy, answers.nodes(), answers.silent());
    output.result(report, describe(report, ready));
    return Exit.okIf(healthy).code();
  }

  private static Set<String> clusters(Map<String, NodeStatus> nodes) {
    return nodes.values().stream()
        .flatMap(node -> node.clusterId().stream())
        .collect(Collectors.toCollection(TreeSet::new));
  }

  static String version(int inForce) {
    return inForce == 0 ? "-" : Integer.toString(inForce);
  }

  static String condition(NodeStatus node) {
    String role = node.role().name().toLowerCase(Locale.ROOT).replace('_', ' ');
    return role + (node.ready() ? ", ready" : ", not ready");
  }

  private static List<String> describe(Report report, boolean ready) {
    var nodes =
        new ArrayList<>(List.of(List.of("NODE", "STATE", "LEADER", "VOTERS", "CLUSTER", "ROUTES")));
    var groups =
        new ArrayList<>(
            List.of(
                List.of(
                    "NODE", "GROUP", "VERSION", "LEADER", "EPOCH", "DECIDED", "APPLIED", "LAG")));
    var problems = new ArrayList<String>();
    report
        .nodes()
        .forEach(
            (id, node) -> {
              nodes.add(row(id, node));
              node.groups().forEach(group -> groups.add(row(id, group)));
              problems(node).forEach(problem -> problems.add(id + ": " + problem));
              node.warning().ifPresent(warning -> problems.add(id + ": Warning: " + warning));
            });
    report.silent().forEach(id -> nodes.add(List.of(id, "no answer", "-", "-", "-", "-")));
    var lines = new ArrayList<>(Output.table(nodes));
    lines.add("");
    lines.addAll(Output.table(groups));
    lines.add("");
    lines.addAll(problems);
    if (clusters(report.nodes()).size() > 1) {
      lines.add("These nodes belong to different clusters: " + clusters(report.nodes()));
    }
    if (report.healthy()) {
      lines.add("Every voter is ready.");
    } else {
      lines.add(ready ? "The voters are ready, but report problems." : "Not every voter is ready.");
    }
    return lines;
  }

  private static List<String> row(String id, NodeStatus node) {
    String target = node.changingTo().isEmpty() ? "" : " -> " + String.join(",", node.changingTo());
    return List.of(
        id,
        condition(node),
        node.leader().orElse("-"),
        String.join(",", node.voters()) + target,
        node.clusterId().orElse("-"),
        routes(node));
  }

  private static String routes(NodeStatus node) {
    List<String> each =
        new TreeMap<>(node.routes())
            .entrySet().stream()
                .map(
                    route ->
                        route.getKey() + "=" + route.getValue().name().toLowerCase(Locale.ROOT))
                .toList();
    return each.isEmpty() ? "-" : String.join(",", each);
  }

  private static List<String> row(String id, GroupStatus group) {
    return List.of(
        id,
        group.name(),
        version(group.version()),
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
