package dev.synod.internal.node;

import dev.synod.internal.builtin.decision.Decisions;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.RosterMachine;
import dev.synod.internal.membership.change.RosterDriver;
import dev.synod.internal.membership.discovery.MembershipInput;
import dev.synod.internal.membership.discovery.View;
import dev.synod.internal.membership.discovery.VoterMembership;
import dev.synod.internal.protocol.Envelope;
import dev.synod.internal.replica.HostedMachine;
import dev.synod.paxos.Configuration;
import dev.synod.paxos.EventualLeaderDetector;
import dev.synod.paxos.LoggedEpochChange.Trust;
import dev.synod.paxos.ProcessId;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.Terminated;
import org.apache.pekko.actor.typed.javadsl.AbstractBehavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One incarnation of a node that has a disk. As the roster changes it keeps a stack running for
 * each group, and an Ω for each configuration in force.
 */
final class Voter extends AbstractBehavior<Voter.Input> {
  private static final Logger LOG = LoggerFactory.getLogger(Voter.class);
  private static final String MEMBERSHIP = "membership";
  private static final String PULSE = "pulse";

  sealed interface Input {}

  /** The view has changed, or the node has begun to leave. */
  record Changed() implements Input {}

  /** This group has a new stack or a new machine. */
  record GroupChanged(Group group) implements Input {}

  private record Trusted(Trust trust) implements Input {}

  private record Tick() implements Input {}

  private final NodeContext node;
  private final Router switchboard;
  private final Decisions decisions;
  private final long incarnation;
  private final ActorRef<RosterDriver.Input> steward;
  private final ActorRef<Tick> pulse;
  private final Map<Integer, ActorRef<EventualLeaderDetector.Input>> detectors = new TreeMap<>();
  private final NavigableMap<Integer, ProcessId> leaders = new TreeMap<>();
  private final Map<String, ActorRef<?>> stacks = new TreeMap<>();
  private int stacksStarted;
  private Stack.@Nullable Situation told;

  static Behavior<Input> create(NodeContext node, Router switchboard, Decisions decisions) {
    return Behaviors.setup(
        context ->
            Behaviors.withTimers(
                timers -> {
                  timers.startTimerWithFixedDelay(new Tick(), node.tuning().progressInterval());
                  return new Voter(context, node, switchboard, decisions);
                }));
  }

  private Voter(
      ActorContext<Input> context, NodeContext node, Router switchboard, Decisions decisions) {
    super(context);
    this.node = node;
    this.switchboard = switchboard;
    this.decisions = decisions;
    LongSupplier random = node.environment().random();
    incarnation = random.getAsLong();
    ActorRef<Input> mailbox = context.getSelf();
    Groups groups = node.groups();
    var host =
        new VoterMembership.Host(
            node.directory(),
            incarnation,
            random,
            groups::readiness,
            () -> mailbox.tell(new Changed()));
    switchboard.membership =
        spawn(VoterMembership.create(host, node.store(MEMBERSHIP, "node")), MEMBERSHIP);
    switchboard.voter = mailbox;
    steward =
        spawn(
            RosterDriver.create(
                node.directory(),
                groups.named(Roster.ROSTER_GROUP).ref(),
                groups::withMachine,
                groups::readiness),
            "steward");
    // The journal syncs on the protocol's thread, so a disk that hangs shows as a pulse that stops.
    pulse =
        context.spawn(
            Behaviors.receiveMessage(
                tick -> {
                  node.monitor().ended(PULSE);
                  return Behaviors.same();
                }),
            PULSE,
            node.protocolDispatcher());
  }

  @Override
  public Receive<Input> createReceive() {
    return newReceiveBuilder()
        .onMessage(Changed.class, this::uponChanged)
        .onMessage(Trusted.class, this::uponTrusted)
        .onMessage(GroupChanged.class, this::uponGroupChanged)
        .onMessage(Tick.class, this::uponTick)
        .onSignal(Terminated.class, this::uponTerminated)
        .onSignal(PostStop.class, this::uponStop)
        .build();
  }

  private Behavior<Input> uponChanged(Changed changed) {
    View view = node.directory().view();
    if (view.self().equals(ProcessId.NOBODY)) {
      return this;
    }
    node.monitor().recovered(MEMBERSHIP);
    if (view.keepsLogs()) {
      startStacks(view.self(), view.roster().orElseThrow());
    } else {
      stopStacks();
      decisions.recoverNothing();
    }
    runDetectors(view);
    steward.tell(new RosterDriver.Check());
    return spreadSituation();
  }

  private void startStacks(ProcessId self, Roster roster) {
    Group rosterGroup = node.groups().named(Roster.ROSTER_GROUP);
    if (rosterGroup.machine() == null) {
      rosterGroup.host(
          new HostedMachine<>(
              new RosterMachine(roster),
              state -> switchboard.tellMembership(new MembershipInput.Learned(state))));
    }
    for (String name : roster.groups().keySet()) {
      stacks.computeIfAbsent(
          name,
          unused -> startStack(node.groups().named(name), self, roster.firstConfigurationOf(name)));
    }
  }

  private ActorRef<?> startStack(Group group, ProcessId self, Configuration first) {
    ActorRef<Input> mailbox = getContext().getSelf();
    Supplier<Behavior<?>> stack =
        () -> Stack.create(node, group, self, first, () -> mailbox.tell(new GroupChanged(group)));
    return getContext()
        .spawn(
            Restarter.of(stack, node.protocolDispatcher()),
            "group-" + ++stacksStarted,
            node.controlDispatcher());
  }

  private void stopStacks() {
    stacks.values().forEach(getContext()::stop);
    stacks.keySet().forEach(node.monitor()::recovered);
    stacks.clear();
  }

  private void runDetectors(View view) {
    var wanted = new TreeMap<Integer, Configuration>();
    for (Configuration inForce : view.roster().map(Roster::inForce).orElse(List.of())) {
      if (view.cleared() && inForce.contains(view.self())) {
        wanted.put(inForce.number(), inForce);
      }
    }
    for (int number : List.copyOf(detectors.keySet())) {
      if (!wanted.containsKey(number)) {
        ActorRef<?> detector = Objects.requireNonNull(detectors.remove(number));
        getContext().unwatch(detector);
        getContext().stop(detector);
        leaders.remove(number);
      }
    }
    wanted.forEach(
        (number, voters) ->
            detectors.computeIfAbsent(number, n -> startDetector(view.self(), voters)));
    switchboard.detectors = List.copyOf(detectors.values());
    if (switchboard.leaving) {
      detectors.values().forEach(detector -> detector.tell(new EventualLeaderDetector.Resign()));
    }
  }

  private ActorRef<EventualLeaderDetector.Input> startDetector(
      ProcessId self, Configuration voters) {
    var host =
        new EventualLeaderDetector.Host(
            self, incarnation, node.tuning(), node.environment().clock(), node.monitor()::canWrite);
    return spawn(
        EventualLeaderDetector.create(
            host,
            voters,
            (to, heartbeat) -> node.directory().send(to, Envelope.NODE, heartbeat),
            getContext().messageAdapter(Trust.class, Trusted::new)),
        "detector-" + voters.number());
  }

  private Behavior<Input> uponTrusted(Trusted trusted) {
    int number = trusted.trust().configuration().number();
    if (detectors.containsKey(number)) {
      leaders.put(number, trusted.trust().leader());
    }
    return spreadSituation();
  }

  private Behavior<Input> spreadSituation() {
    ProcessId leader = leaders.isEmpty() ? ProcessId.NOBODY : leaders.lastEntry().getValue();
    if (!leader.equals(node.directory().trusted())) {
      node.directory().trust(leader);
      LOG.info("Synod's leader is now {}", leader);
    }
    Optional<Roster> roster = node.directory().view().roster();
    if (roster.isPresent()) {
      var situation = new Stack.Situation(roster.get().configurations(), Map.copyOf(leaders));
      if (!situation.equals(told)) {
        told = situation;
        node.groups().all().forEach(group -> group.tell(situation));
      }
    }
    return this;
  }

  private Behavior<Input> uponGroupChanged(GroupChanged changed) {
    if (told != null) {
      changed.group().tell(told);
    }
    if (!stacks.containsKey(changed.group().name)) {
      steward.tell(new RosterDriver.Check());
    }
    return this;
  }

  private Behavior<Input> uponTick(Tick tick) {
    node.monitor().began(PULSE);
    pulse.tell(tick);
    return this;
  }

  private Behavior<Input> uponTerminated(Terminated ended) {
    Restarter.report(node.monitor(), MEMBERSHIP, Restarter.describe(ended));
    return Behaviors.stopped();
  }

  private Behavior<Input> uponStop(PostStop stop) {
    switchboard.voter = null;
    switchboard.membership = null;
    switchboard.detectors = List.of();
    node.directory().forget();
    node.monitor().ended(PULSE);
    stacks.keySet().forEach(node.monitor()::recovered);
    return this;
  }

  private <T> ActorRef<T> spawn(Behavior<T> behavior, String name) {
    ActorRef<T> child = getContext().spawn(behavior, name, node.controlDispatcher());
    getContext().watch(child);
    return child;
  }
}
