package dev.synod.app;

import dev.synod.cluster.Synod;
import dev.synod.status.NodeStatus;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options of a command that asks each voter for its status. */
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
final class Survey {
  /**
   * What the voters said.
   *
   * @param roster those who should have answered
   * @param nodes those who did, former voters included
   */
  record Answers(Set<String> roster, SortedMap<String, NodeStatus> nodes) {
    List<String> silent() {
      return roster.stream().filter(id -> !nodes.containsKey(id)).toList();
    }

    SortedMap<String, NodeStatus> voters() {
      var voters = new TreeMap<>(nodes);
      voters.keySet().retainAll(roster);
      return voters;
    }
  }

  @Mixin private final Client client = new Client();

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      defaultValue = "10",
      converter = Seconds.class,
      description = "How long to wait for a voter. Default: ${DEFAULT-VALUE}.")
  private Duration timeout;

  Answers take() {
    return client.run(this::askAll);
  }

  private Answers askAll(Synod synod, Set<String> configured) {
    SortedMap<String, NodeStatus> nodes = ask(synod, configured);
    if (nodes.isEmpty()) {
      throw new Failure(
          Exit.NO_ANSWER,
          "None of the voters %s answered. Check their addresses, that they can reach this host, and their actor system's name, as in \"orders@orders-0:17355\". A voter of the release before format 2 does not answer this command line."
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
    return new Answers(expected, nodes);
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
}
