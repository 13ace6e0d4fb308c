package dev.synod.internal.node;

import dev.synod.internal.builtin.decision.Decisions;
import dev.synod.internal.log.LogBudget;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.RosterMachine;
import dev.synod.internal.membership.change.RosterDriver;
import dev.synod.internal.membership.discovery.MembershipInput;
import dev.synod.internal.membership.discovery.View;
import dev.synod.internal.membership.discovery.VoterMembership;
import dev.synod.internal.replica.HostedMachine;
import dev.synod.paxos.LoggedEpochChange.Trust;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.function.LongSupplier;
import org.apache.pekko.Done;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.ChildFailed;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.Terminated;
import org.apache.pekko.actor.typed.javadsl.AbstractBehavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One incarnation of a node that has a disk. As the roster changes it keeps a stack running for
 * each group, and an Ω for each configuration in force. It acts only on what it is told.
 */
final class Voter extends AbstractBehavior<Voter.Input> {
  private static final Logger LOG = LoggerFactory.getLogger(Voter.class);
  private static final String MEMBERSHIP = "membership";
  private static final String PULSE = "pulse";

  sealed interface Input permits Viewed, GroupEvent, Trusted, Resign, Tick {}

  /** The membership's latest view. */
  private record Viewed(View view) implements Input {}

  private record Trusted(Trust trust) implements Input {}

  private record Resign() implements Input {}

  private record Tick() implements Input {}

  private final NodeContext node;
  private final Router router;
  private final Decisions decisions;
  private final ActorRef<MembershipInput> membership;
  private final ActorRef<RosterDriver.Input> driver;
  private final ActorRef<Stacks.Input> stacks;
  private final ActorRef<Tick> pulse;
  private final Detectors detectors;
  private final RunningGroups groups = new RunningGroups();
  private View view = View.UNKNOWN;
  private MembershipInput.Progressed progress = MembershipInput.Progressed.NONE;

  /** {@code leaving} completes when the node is about to stop. */
  static Behavior<Input> create(
      NodeContext node, Router router, Decisions decisions, CompletionStage<Done> leaving) {
    return Behaviors.setup(
        context ->
            Behaviors.withTimers(
                timers -> {
                  timers.startTimerWithFixedDelay(new Tick(), node.tuning().progressInterval());
                  context.pipeToSelf(leaving, (done, never) -> new Resign());
                  return new Voter(context, node, router, decisions);
                }));
  }

  private Voter(ActorContext<Input> context, NodeContext node, Router router, Decisions decisions) {
    super(context);
    this.node = node;
    this.router = router;
    this.decisions = decisions;
    LongSupplier random = node.environment().random();
    long incarnation = random.getAsLong();
    ActorRef<Input> mailbox = context.getSelf();
    var host =
        new VoterMembership.Host(
            node.peers(),
            incarnation,
            random,
            latest -> mailbox.tell(new Viewed(latest)),
            new Readiness(node.groups(), node.peers())::unserved);
    membership = spawn(VoterMembership.create(host, node.store(MEMBERSHIP, "node")), MEMBERSHIP);
    driver =
        spawn(
            RosterDriver.create(node.peers(), node.groups().named(Roster.ROSTER_GROUP).ref()),
            "roster-driver");
    var budget = spawn(LogBudget.create(2 * node.tuning().snapshotAfterBytes()), "log-budget");
    stacks = spawn(Stacks.create(node, mailbox.narrow(), budget), "stacks");
    detectors =
        new Detectors(
            context, node, incarnation, context.messageAdapter(Trust.class, Trusted::new));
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
    router.membership = membership;
  }

  @Override
  public Receive<Input> createReceive() {
    return newReceiveBuilder()
        .onMessage(Viewed.class, this::uponViewed)
        .onMessage(Trusted.class, this::uponTrusted)
        .onMessage(GroupEvent.class, this::uponGroupEvent)
        .onMessage(Resign.class, this::uponResign)
        .onMessage(Tick.class, this::uponTick)
        .onSignal(Terminated.class, this::uponTerminated)
        .onSignal(PostStop.class, this::uponStop)
        .build();
  }

  private Behavior<Input> uponViewed(Viewed viewed) {
    View before = view;
    view = viewed.view();
    if (!view.self().equals(before.self())
        || !view.roster().equals(before.roster())
        || view.cleared() != before.cleared()
        || view.keepsLogs() != before.keepsLogs()) {
      node.monitor().recovered(MEMBERSHIP);
      view.roster().ifPresent(node.groups()::adopt);
      // Epoch change cannot be put back to sleep, so a voter that may vote no more stops its
      // stacks.
      boolean run = view.keepsLogs() && (view.cleared() || !before.cleared());
      if (run) {
        hostRoster(view.roster().orElseThrow());
      } else {
        decisions.recoverNothing();
      }
      stacks.tell(new Stacks.Adapt(view.self(), view.roster(), run));
      router.detectors = detectors.runFor(view);
      adaptGroups();
    }
    driver.tell(new RosterDriver.Observed(view, progress.progress()));
    return this;
  }

  private void hostRoster(Roster roster) {
    Group rosterGroup = node.groups().named(Roster.ROSTER_GROUP);
    if (rosterGroup.machine() == null) {
      rosterGroup.host(
          new HostedMachine<>(
              new RosterMachine(roster),
              state -> router.tellMembership(new MembershipInput.Learned(state))));
    }
  }

  private Behavior<Input> uponTrusted(Trusted trusted) {
    detectors.uponTrust(trusted.trust());
    adaptGroups();
    return this;
  }

  private void adaptGroups() {
    if (!detectors.leader().equals(node.peers().trusted())) {
      node.peers().trust(detectors.leader());
      LOG.info("Synod's leader is now {}", detectors.leader());
    }
    view.roster().ifPresent(roster -> groups.adapt(roster, view.cleared(), detectors.leaders()));
    reportProgress();
  }

  private Behavior<Input> uponGroupEvent(GroupEvent event) {
    if (event instanceof GroupEvent.Forked fork) {
      membership.tell(new MembershipInput.Forked(fork.group().name, fork.peer(), fork.slot()));
    }
    groups.upon(event);
    reportProgress();
    return this;
  }

  private void reportProgress() {
    var latest =
        view.roster()
            .map(
                roster -> new MembershipInput.Progressed(roster.version(), groups.progress(roster)))
            .orElse(MembershipInput.Progressed.NONE);
    if (!latest.equals(progress)) {
      progress = latest;
      membership.tell(latest);
      driver.tell(new RosterDriver.Observed(view, latest.progress()));
    }
  }

  private Behavior<Input> uponResign(Resign resign) {
    detectors.resign();
    return this;
  }

  private Behavior<Input> uponTick(Tick tick) {
    node.monitor().began(PULSE);
    pulse.tell(tick);
    node.groups().each().forEach(group -> group.gauges.sample(group.machine() != null));
    return this;
  }

  private Behavior<Input> uponTerminated(Terminated ended) {
    // The membership stops by itself when this voter is to start afresh.
    if (ended instanceof ChildFailed || !ended.getRef().path().equals(membership.path())) {
      Restarter.report(node.monitor(), MEMBERSHIP, ended);
    }
    return Behaviors.stopped();
  }

  private Behavior<Input> uponStop(PostStop stop) {
    router.membership = null;
    router.detectors = List.of();
    node.peers().forget();
    node.monitor().ended(PULSE);
    return this;
  }

  private <T> ActorRef<T> spawn(Behavior<T> behavior, String name) {
    ActorRef<T> child = getContext().spawn(behavior, name, node.controlDispatcher());
    getContext().watch(child);
    return child;
  }
}
