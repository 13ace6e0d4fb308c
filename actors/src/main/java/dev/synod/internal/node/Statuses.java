package dev.synod.internal.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.discovery.Peers;
import dev.synod.internal.membership.discovery.View;
import dev.synod.paxos.Configuration;
import dev.synod.paxos.ProcessId;
import dev.synod.status.GroupStatus;
import dev.synod.status.NodeStatus;
import dev.synod.status.NodeStatus.Role;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Makes a node's status from what its actors have published. */
final class Statuses {
  private static final int MAX_PROBLEM_CHARS = 2000;

  private Statuses() {}

  static NodeStatus of(NodeContext node) {
    Peers peers = node.peers();
    View view = peers.view();
    Optional<Roster> roster = view.roster();
    Role role = roleOf(peers, view);
    Optional<String> leader = peers.leader().nodeId();
    Optional<String> storageError = node.monitor().error();
    Optional<String> problem = view.problem().or(new Readiness(node.groups(), peers)::obstacle);
    return new NodeStatus(
        peers.settings().nodeId(),
        role,
        roster.map(Roster::clusterName),
        idsOf(roster.map(known -> known.inForce().get(0))),
        idsOf(roster.flatMap(Roster::target)),
        leader,
        (role == Role.VOTER || role == Role.CLIENT)
            && leader.isPresent()
            && problem.isEmpty()
            && node.monitor().canWrite(),
        problem,
        storageError,
        peers.dropped(),
        node.groups().statuses(),
        routesOf(node, view),
        staleFile(peers));
  }

  private static Map<String, NodeStatus.Route> routesOf(NodeContext node, View view) {
    var routes = new TreeMap<String, NodeStatus.Route>();
    view.addresses()
        .forEach(
            (id, address) ->
                node.environment()
                    .network()
                    .routeTo(address)
                    .ifPresent(route -> routes.put(id, route)));
    node.peers().settings().nodeId().ifPresent(routes::remove);
    return Collections.unmodifiableMap(routes);
  }

  /** A newcomer's file lists itself, and during a change either list is right. */
  private static Optional<String> staleFile(Peers peers) {
    View view = peers.view();
    List<String> listed = List.copyOf(peers.settings().voters().keySet());
    List<String> voters = idsOf(view.roster().map(Roster::latest));
    boolean settled = view.roster().filter(roster -> roster.target().isEmpty()).isPresent();
    boolean outsider = peers.settings().nodeId().isPresent() && !view.keepsLogs();
    return settled && !outsider && !listed.equals(voters)
        ? Optional.of(
            "synod.voters lists %s, but the voters are %s. The stored roster counts. Update the file, since it is all that this node would have on an empty directory."
                .formatted(listed, voters))
        : Optional.empty();
  }

  private static Role roleOf(Peers peers, View view) {
    if (peers.settings().nodeId().isEmpty()) {
      return Role.CLIENT;
    }
    if (view.roster().isPresent() && !view.keepsLogs()) {
      return Role.NOT_VOTING;
    }
    if (!view.cleared()) {
      return Role.STARTING;
    }
    return view.roster().orElseThrow().inForce().stream().anyMatch(c -> c.contains(view.self()))
        ? Role.VOTER
        : Role.JOINING;
  }

  private static List<String> idsOf(Optional<Configuration> configuration) {
    return configuration.stream().flatMap(c -> c.voters().stream()).map(ProcessId::name).toList();
  }

  static NodeStatus withGroups(NodeStatus status, List<GroupStatus> groups) {
    return new NodeStatus(
        status.nodeId(),
        status.role(),
        status.clusterId(),
        status.voters(),
        status.changingTo(),
        status.leader(),
        status.ready(),
        status.problem(),
        status.storageError(),
        status.droppedMessages(),
        groups,
        status.routes(),
        status.warning());
  }

  /** A problem may quote a user's exception, of any length. */
  static GroupStatus abridged(GroupStatus group) {
    return new GroupStatus(
        group.name(),
        group.leader(),
        group.epoch(),
        group.decided(),
        group.applied(),
        group.lag(),
        group.pendingCalls(),
        group.problem().map(Statuses::abridged),
        group.version(),
        group.bytes());
  }

  private static String abridged(String text) {
    String cut =
        text.length() <= MAX_PROBLEM_CHARS ? text : text.substring(0, MAX_PROBLEM_CHARS) + " [cut]";
    // Half of a surrogate pair cannot be sent.
    return new String(cut.getBytes(UTF_8), UTF_8);
  }
}
