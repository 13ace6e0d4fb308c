package dev.synod.internal.node;

import dev.synod.internal.audit.AuditRecord;
import dev.synod.internal.audit.Position;
import dev.synod.internal.builtin.decision.Decisions;
import dev.synod.internal.builtin.keyvalue.KeyValueMachine;
import dev.synod.internal.builtin.keyvalue.StoreCommand;
import dev.synod.internal.builtin.keyvalue.StoreReply;
import dev.synod.internal.builtin.lease.Leases;
import dev.synod.internal.client.CallContext;
import dev.synod.internal.client.MachineClient;
import dev.synod.internal.membership.NodeSettings;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.change.VoterChange;
import dev.synod.internal.membership.change.VoterChange.Kind;
import dev.synod.internal.membership.change.VoterRepair;
import dev.synod.internal.membership.discovery.ClientMembership;
import dev.synod.internal.membership.discovery.MembershipInput;
import dev.synod.internal.membership.discovery.Peers;
import dev.synod.internal.membership.discovery.View;
import dev.synod.internal.protocol.Envelope;
import dev.synod.internal.storage.StorageMonitor;
import dev.synod.machine.MachineFamily;
import dev.synod.machine.MachineRef;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.OutcomeUnknownException;
import dev.synod.machine.StateMachine;
import dev.synod.paxos.EventualLeaderDetector;
import dev.synod.paxos.ProcessId;
import dev.synod.status.NodeStatus;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.pekko.Done;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/**
 * One Synod node, voter or client. Its host spawns {@link #behavior()} once, on the control
 * dispatcher, and feeds it the network's messages. Every method is thread-safe and returns at once.
 */
public final class Node {
  private static final String STOPPED = "Synod has stopped";

  private final NodeContext node;
  private final Peers peers;
  private final Guardian guardian = new Guardian();
  private final CompletableFuture<Done> leaving = new CompletableFuture<>();
  private final OpenRequests requests;
  private final Router router;
  private final Decisions decisions;
  private final Leases leases;
  private final Machines machines;
  private final Backups backups;
  private final MachineFamily<StoreCommand, StoreReply> stores;

  public Node(NodeSettings settings, Environment environment) {
    peers =
        new Peers(settings, environment.clock(), environment.wallClock(), environment.network());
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
    var groups = new Groups(peers, calls, monitor);
    node = new NodeContext(environment, calls, peers, monitor, groups, new AtomicLong());
    requests = new OpenRequests(environment.callbacks());
    machines = new Machines(node, guardian, requests, this::fetchRoster);
    stores = machines.register(KeyValueMachine.NAME_PREFIX, name -> new KeyValueMachine());
    backups = new Backups(node, guardian, machines);
    router =
        new Router(
            node,
            guardian.start(StatusExchange.create(node, this::status)),
            guardian.start(Orders.create(node)),
            machines.spread,
            backups);
    Group decided = groups.named(Roster.DECISIONS_GROUP);
    decisions = new Decisions(calls, decided.ref(), () -> peers.view().keepsLogs());
    Group leased = groups.named(Roster.LEASES_GROUP);
    leases =
        new Leases(
            calls,
            leased.ref(),
            settings.address(),
            () -> router.tellDetectors(new EventualLeaderDetector.Hurry()));
    if (settings.nodeId().isPresent()) {
      decided.host(decisions.replica());
      leased.host(leases.replica(settings.nodeId().get()));
      guardian.spawn(
          StorageGuard.create(
              node, this::statusOf, () -> Voter.create(node, router, decisions, leaving)));
    } else {
      decisions.close(
          "A client keeps no record of decisions. Call decide, or call decision on a voter.");
      guardian.spawn(clientMembership());
    }
  }

  private Behavior<MembershipInput> clientMembership() {
    return Behaviors.setup(
        context -> {
          router.membership = context.getSelf();
          return ClientMembership.create(
              peers, () -> peers.view().roster().ifPresent(node.groups()::adopt));
        });
  }

  /** The root actor. Stopping it stops the node, and fails all calls from then on. */
  public Behavior<?> behavior() {
    return guardian.behavior(node.controlDispatcher(), this::close);
  }

  /** Fails all calls now. The root actor would do so only once every machine and sync has ended. */
  public void close() {
    requests.close(STOPPED);
    node.groups().close(STOPPED);
    decisions.close(STOPPED);
    leases.close(STOPPED);
  }

  public void deliver(Envelope envelope) {
    router.deliver(envelope);
  }

  /** Runs the machine here if this is a voter, and returns the way to call it from any node. */
  public <S, C, R> MachineRef<C, R> init(String name, StateMachine<S, C, R> machine) {
    return machines.init(name, machine);
  }

  public <C, R> MachineFamily<C, R> register(
      String prefix, Function<String, ? extends StateMachine<?, C, R>> factory) {
    InitChecks.checkPrefix(prefix);
    return machines.register(prefix, factory);
  }

  public CompletionStage<List<String>> machines(Duration timeout) {
    return machines.names("", timeout);
  }

  public CompletionStage<Done> delete(String machine, Duration timeout) {
    return machines.delete(machine, timeout);
  }

  private void fetchRoster() {
    router.tellMembership(
        new MembershipInput.Probe(Optional.empty(), Optional.empty(), view -> {}));
  }

  public CompletionStage<Done> skipCommand(
      String machine, long slot, int command, Duration timeout) {
    var order =
        new AuditRecord.Skip(
            peers.settings().address(),
            node.environment().random().getAsLong(),
            new Position(slot, command));
    return give(machine, order, "skip a command in slot " + slot + " of", timeout);
  }

  public CompletionStage<Done> repair(String machine, String source, Duration timeout) {
    var order =
        new AuditRecord.Repair(
            peers.settings().address(), node.environment().random().getAsLong(), source);
    return give(machine, order, "take the state of voter " + source + " for", timeout);
  }

  public CompletionStage<Optional<Object>> evidence(String machine, Duration timeout) {

    return requests.start(
        result ->
            router.orders.accept(
                new Orders.ReadEvidence(
                    machine, MachineClient.deadline(peers::now, timeout), result)),
        () -> new NotAppliedException(STOPPED));
  }

  private CompletionStage<Done> give(
      String machine, AuditRecord.Order order, String what, Duration timeout) {
    return requests.start(
        result ->
            router.orders.accept(
                new Orders.Give(
                    machine, order, what, MachineClient.deadline(peers::now, timeout), result)),
        () -> new OutcomeUnknownException(STOPPED));
  }

  public <T> CompletionStage<T> decide(Class<T> type, String name, T value, Duration timeout) {
    return unlessInConflict(() -> decisions.decide(type, name, value, timeout));
  }

  public <T> CompletionStage<Optional<T>> decision(Class<T> type, String name) {
    return unlessInConflict(() -> decisions.decision(type, name));
  }

  /** A decision may be answered from this node's own record, which a second history contradicts. */
  private <T> CompletionStage<T> unlessInConflict(Supplier<CompletionStage<T>> call) {
    Optional<String> conflict = peers.view().conflict();
    return conflict.isPresent()
        ? CompletableFuture.failedFuture(new NotAppliedException(conflict.get()))
        : call.get();
  }

  public MachineRef<StoreCommand, StoreReply> keyValue(String name) {
    InitChecks.checkStoreName(name);
    return stores.init(KeyValueMachine.NAME_PREFIX + name);
  }

  public Backups backups() {
    return backups;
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

  public CompletionStage<Done> repairVoters(Set<String> lost, Duration timeout) {
    return requests.start(
        result -> {
          var request =
              new VoterRepair.Request(
                  new TreeSet<>(lost), MachineClient.deadline(peers::now, timeout), result);
          guardian.spawn(VoterRepair.create(request, peers, router::tellMembership));
        },
        () -> new OutcomeUnknownException(STOPPED + " during the repair of the voters"));
  }

  private CompletionStage<Done> change(
      Kind kind, String id, Optional<String> address, Duration timeout) {
    return requests.start(
        result -> {
          var request =
              new VoterChange.Request(
                  kind, id, address, MachineClient.deadline(peers::now, timeout), result);
          Group roster = node.groups().named(Roster.ROSTER_GROUP);
          guardian.spawn(VoterChange.create(request, peers, roster.ref(), router::tellMembership));
        },
        () -> new OutcomeUnknownException(STOPPED + " during the change of voter " + id));
  }

  /** The node at this address runs a release whose protocol this one does not speak. */
  public void heardOutdated(String address) {
    router.tellMembership(new MembershipInput.Outdated(address));
  }

  /** A hint that the process at this address is gone. A wrong one costs at most an election. */
  public void suspect(String address) {
    View view = peers.view();
    for (ProcessId member : view.members()) {
      if (address.equals(view.addressOf(member))) {
        router.tellDetectors(new EventualLeaderDetector.Suspect(member));
      }
    }
  }

  /** This node is about to stop: it goes on voting, but leads only if no other voter can. */
  public void resign() {
    leaving.complete(Done.done());
  }

  /**
   * Has each machine's state digested in its log, so that the next start can tell whether its code
   * arrives at the same. It completes only with a majority.
   */
  public CompletableFuture<Void> checkMachines() {
    return CompletableFuture.allOf(
        node.groups().all().stream()
            .map(Group::checkBeforeStopping)
            .toArray(CompletableFuture<?>[]::new));
  }

  /** The address of each voter, by id, as far as this node knows. */
  public Map<String, String> voterAddresses() {
    return peers.view().addresses();
  }

  public NodeStatus status() {
    return Statuses.of(node);
  }

  /** The status of another node. It needs no majority, and no roster. */
  public CompletionStage<NodeStatus> statusOf(String voter, Duration timeout) {
    return requests.start(
        result -> {
          var question =
              new StatusExchange.Question(
                  voter, MachineClient.deadline(peers::now, timeout), result);
          router.status.accept(question);
        },
        () -> new NotAppliedException(STOPPED));
  }
}
