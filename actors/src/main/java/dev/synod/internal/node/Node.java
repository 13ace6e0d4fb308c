package dev.synod.internal.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.synod.internal.builtin.decision.Decisions;
import dev.synod.internal.builtin.lease.Leases;
import dev.synod.internal.client.CallContext;
import dev.synod.internal.client.MachineClient;
import dev.synod.internal.log.LogBudget;
import dev.synod.internal.membership.NodeSettings;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.change.VoterChange;
import dev.synod.internal.membership.change.VoterChange.Kind;
import dev.synod.internal.membership.discovery.ClientMembership;
import dev.synod.internal.membership.discovery.MembershipInput;
import dev.synod.internal.membership.discovery.Peers;
import dev.synod.internal.membership.discovery.View;
import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Envelope;
import dev.synod.internal.replica.HostedMachine;
import dev.synod.internal.storage.StorageMonitor;
import dev.synod.machine.MachineRef;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.StateMachine;
import dev.synod.paxos.Configuration;
import dev.synod.paxos.EventualLeaderDetector;
import dev.synod.paxos.ProcessId;
import dev.synod.status.NodeStatus;
import dev.synod.status.NodeStatus.Role;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.apache.pekko.Done;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.jspecify.annotations.Nullable;

/**
 * One Synod node, voter or client. Its host spawns {@link #behavior()} once, on the control
 * dispatcher, and feeds it the network's messages. Every method is thread-safe and returns at once.
 */
public final class Node {
  private static final String BUILT_IN_PREFIX = "synod.";
  private static final int MAX_NAME_BYTES = 128;
  private static final String STOPPED = "Synod has stopped";

  private final NodeContext node;
  private final Peers directory;
  private final Guardian guardian = new Guardian();
  private final Router switchboard;
  private final Decisions decisions;
  private final Leases leases;

  public Node(NodeSettings settings, Environment environment) {
    directory = new Peers(settings, environment.clock(), environment.network());
    var calls =
        new CallContext(
            settings.tuning(),
            environment.codec(),
            environment.clock(),
            environment.random(),
            environment.callbacks(),
            environment.pause(),
            environment.dispatchers().protocol(),
            guardian::spawn);
    var monitor = new StorageMonitor(environment.clock(), settings.tuning().storageTimeout());
    var groups = new Groups(directory, calls);
    var logRoom = new LogBudget(2 * settings.tuning().snapshotAfterBytes());
    node = new NodeContext(environment, calls, directory, monitor, groups, logRoom);
    switchboard = new Router(node);
    Group decided = groups.named(Roster.DECISIONS_GROUP);
    decisions = new Decisions(calls, decided.ref(), () -> directory.view().keepsLogs());
    Group leased = groups.named(Roster.LEASES_GROUP);
    leases = new Leases(calls, leased.ref());
    if (settings.nodeId().isPresent()) {
      decided.host(decisions.replica());
      leased.host(leases.replica(settings.nodeId().get()));
      guardian.spawn(
          Restarter.of(() -> Voter.create(node, switchboard, decisions), node.controlDispatcher()));
    } else {
      decisions.close(
          "A client keeps no record of decisions. Call decide, or call decision on a voter.");
      guardian.spawn(clientMembership());
    }
  }

  private Behavior<MembershipInput> clientMembership() {
    return Behaviors.setup(
        context -> {
          switchboard.membership = context.getSelf();
          return ClientMembership.create(
              directory, () -> node.groups().all().forEach(group -> group.client.leaderChanged()));
        });
  }

  /** The root actor. Stopping it stops the node, and fails all calls from then on. */
  public Behavior<?> behavior() {
    return guardian.behavior(node.controlDispatcher(), this::close);
  }

  /** Fails all calls now. The root actor would do so only once every machine and sync has ended. */
  public void close() {
    guardian.markStopped();
    node.groups().close(STOPPED);
    decisions.close(STOPPED);
    leases.close(STOPPED);
  }

  public void deliver(Envelope envelope) {
    switchboard.deliver(envelope);
  }

  /** Runs the machine here if this is a voter, and returns the way to call it from any node. */
  public synchronized <S, C, R> MachineRef<C, R> init(String name, StateMachine<S, C, R> machine) {
    checkName(name);
    Group group = node.groups().named(name);
    HostedMachine<?, ?, ?> earlier = group.machine();
    if (earlier != null && earlier.machine().getClass() != machine.getClass()) {
      throw new IllegalArgumentException(
          "\"%s\" is already initialised as a %s"
              .formatted(name, earlier.machine().getClass().getName()));
    }
    if (earlier == null && directory.settings().nodeId().isPresent()) {
      checkSnapshots(name, machine);
      group.host(new HostedMachine<>(machine, state -> {}));
      switchboard.tellVoter(new Voter.GroupChanged(group));
    }
    return group.ref();
  }

  private static void checkName(String name) {
    byte[] bytes = name.getBytes(UTF_8);
    if (name.isBlank()
        || bytes.length > MAX_NAME_BYTES
        || name.startsWith(BUILT_IN_PREFIX)
        || name.chars().anyMatch(Character::isISOControl)
        || !name.equals(new String(bytes, UTF_8))) {
      throw new IllegalArgumentException(
          "A machine's name takes 1 to %d bytes of printable text, and does not start with \"%s\""
              .formatted(MAX_NAME_BYTES, BUILT_IN_PREFIX));
    }
  }

  private void checkSnapshots(String name, StateMachine<?, ?, ?> machine) {
    try {
      node.environment().codec().encodeReadable(machine.emptyState());
    } catch (Codec.Failure e) {
      throw new IllegalArgumentException(
          "The state of \"%s\" needs a serializer, for snapshots. %s"
              .formatted(name, e.getMessage()),
          e);
    }
  }

  public <T> CompletionStage<T> decide(Class<T> type, String name, T value, Duration timeout) {
    return decisions.decide(type, name, value, timeout);
  }

  public <T> CompletionStage<Optional<T>> decision(Class<T> type, String name) {
    return decisions.decision(type, name);
  }

  public Leases leases() {
    return leases;
  }

  public CompletionStage<Done> addVoter(String id, String address, Duration timeout) {
    return change(Kind.ADD, id, Optional.of(address), timeout);
  }

  public CompletionStage<Done> replaceVoter(String id, Duration timeout) {
    return change(Kind.REPLACE, id, Optional.empty(), timeout);
  }

  public CompletionStage<Done> removeVoter(String id, Duration timeout) {
    return change(Kind.REMOVE, id, Optional.empty(), timeout);
  }

  private CompletionStage<Done> change(
      Kind kind, String id, Optional<String> address, Duration timeout) {
    var result = new CompletableFuture<Done>();
    Environment environment = node.environment();
    try {
      var request =
          new VoterChange.Request(
              kind,
              id,
              address,
              MachineClient.deadline(environment.clock(), timeout),
              failure -> environment.callbacks().execute(() -> complete(result, failure)));
      Group roster = node.groups().named(Roster.ROSTER_GROUP);
      if (!guardian.spawn(
          VoterChange.create(request, directory, roster.ref(), switchboard::tellMembership))) {
        throw new NotAppliedException(STOPPED);
      }
    } catch (NotAppliedException refused) {
      result.completeExceptionally(refused);
    }
    return result;
  }

  private static void complete(CompletableFuture<Done> result, @Nullable RuntimeException failure) {
    if (failure == null) {
      result.complete(Done.done());
    } else {
      result.completeExceptionally(failure);
    }
  }

  /** A hint that the process at this address is gone. A wrong one costs at most an election. */
  public void suspect(String address) {
    View view = directory.view();
    for (ProcessId member : view.members()) {
      if (address.equals(view.addressOf(member))) {
        switchboard.tellDetectors(new EventualLeaderDetector.Suspect(member));
      }
    }
  }

  /** This node is about to stop: it goes on voting, but leads only if no other voter can. */
  public void resign() {
    switchboard.leaving = true;
    switchboard.tellVoter(new Voter.Changed());
  }

  /** The address of each voter, by id, as far as this node knows. */
  public Map<String, String> voterAddresses() {
    return directory.view().addresses();
  }

  public NodeStatus status() {
    View view = directory.view();
    Optional<Roster> roster = view.roster();
    Role role = roleOf(view);
    Optional<String> leader = directory.leader().nodeId();
    Optional<String> storageError = node.monitor().error();
    return new NodeStatus(
        directory.settings().nodeId(),
        role,
        roster.map(Roster::clusterName),
        idsOf(roster.map(known -> known.inForce().get(0))),
        idsOf(roster.flatMap(Roster::target)),
        leader,
        (role == Role.VOTER || role == Role.CLIENT)
            && leader.isPresent()
            && view.problem().isEmpty()
            && node.monitor().canWrite(),
        view.problem(),
        storageError,
        directory.dropped(),
        node.groups().all().stream()
            .map(group -> group.gauges.status(group.name, group.client.pendingCalls()))
            .toList());
  }

  private Role roleOf(View view) {
    if (directory.settings().nodeId().isEmpty()) {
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
}
