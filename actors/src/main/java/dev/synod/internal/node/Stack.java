package dev.synod.internal.node;

import dev.synod.internal.Tuning;
import dev.synod.internal.log.Delivery;
import dev.synod.internal.log.OrderedLog;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.protocol.Submit;
import dev.synod.internal.replica.HostedMachine;
import dev.synod.internal.replica.Replica;
import dev.synod.internal.replica.ReplicaHost;
import dev.synod.internal.snapshot.SnapshotKeeper;
import dev.synod.internal.snapshot.SnapshotTransfer;
import dev.synod.paxos.CatchUpMessage.Progress;
import dev.synod.paxos.Configuration;
import dev.synod.paxos.Event;
import dev.synod.paxos.Indication;
import dev.synod.paxos.Links;
import dev.synod.paxos.LoggedEpochChange;
import dev.synod.paxos.LoggedEpochChange.Trust;
import dev.synod.paxos.LoggedEpochConsensus;
import dev.synod.paxos.LoggedLeaderDrivenConsensus;
import dev.synod.paxos.Message;
import dev.synod.paxos.Notice;
import dev.synod.paxos.ProcessId;
import dev.synod.paxos.StubbornBroadcast;
import dev.synod.paxos.StubbornLinks;
import dev.synod.paxos.StubbornLinks.Arrived;
import dev.synod.paxos.StubbornLinks.Deliver;
import dev.synod.paxos.StubbornLinks.Transmit;
import dev.synod.paxos.Vote;
import dev.synod.paxos.Wiring;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.Terminated;
import org.apache.pekko.actor.typed.javadsl.AbstractBehavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.jspecify.annotations.Nullable;

/**
 * The layers of one group on one voter. Requests go straight down. Indications come up through this
 * actor, which is also the fair-loss link.
 *
 * <p>When any layer fails, all stop: one that restarted alone would miss indications for good.
 */
final class Stack extends AbstractBehavior<Event> {
  /** How long the record of a decision waits, where no caller waits for it. */
  private static final Duration DECISION_DELAY = Duration.ofMillis(100);

  /** All configurations, and whom the Ω of each trusts. It also announces a new machine. */
  record Situation(List<Configuration> configurations, Map<Integer, ProcessId> leaders)
      implements Event {}

  private record Failed(Throwable cause) implements Event {}

  private final NodeContext node;
  private final Group group;
  private final ProcessId self;
  private final ActorRef<StubbornLinks.Input> links;
  private final ActorRef<LoggedEpochChange.Input> epochChange;
  private final ActorRef<LoggedEpochConsensus.Input> epochConsensus;
  private final ActorRef<LoggedLeaderDrivenConsensus.Input> consensus;
  private final ActorRef<SnapshotKeeper.Input> keeper;
  private final ActorRef<SnapshotTransfer.Input> transfer;
  private final ActorRef<Event> log;
  private @Nullable Situation situation;
  private @Nullable Configuration configuration;
  private @Nullable Trust trust;
  private boolean hasReplica;
  private boolean logRecovered;
  private boolean snapshotRecovered;

  static Behavior<Event> create(
      NodeContext node, Group group, ProcessId self, Configuration first, Runnable started) {
    return Behaviors.setup(
        context -> {
          var stack = new Stack(context, node, group, self, first);
          started.run();
          return stack;
        });
  }

  private Stack(
      ActorContext<Event> context,
      NodeContext node,
      Group group,
      ProcessId self,
      Configuration first) {
    super(context);
    this.node = node;
    this.group = group;
    this.self = self;
    ActorRef<Event> up = context.getSelf();
    Tuning tuning = node.tuning();
    Supplier<List<ProcessId>> peers = () -> node.directory().view().members();
    boolean awaitsDecide = group.name.equals(Roster.DECISIONS_GROUP);
    Duration delay = awaitsDecide ? Duration.ZERO : DECISION_DELAY;

    links =
        spawn(
            "links",
            StubbornLinks.Input.class,
            StubbornLinks.create(tuning, up.narrow(), up.narrow()));
    var stubborn =
        new Links(
            links,
            spawn("broadcast", StubbornBroadcast.Input.class, StubbornBroadcast.create(links)));
    epochConsensus =
        spawn(
            "epoch-consensus",
            LoggedEpochConsensus.Input.class,
            LoggedEpochConsensus.create(
                new Wiring(self, tuning, delay, peers, stubborn, up.narrow(), up.narrow()),
                first,
                node.store("epoch-consensus", group.name)));
    consensus =
        spawn(
            "consensus",
            LoggedLeaderDrivenConsensus.Input.class,
            LoggedLeaderDrivenConsensus.create(
                self, node.store("consensus", group.name), delay, epochConsensus, up.narrow()));
    epochChange =
        spawn(
            "epoch-change",
            LoggedEpochChange.Input.class,
            LoggedEpochChange.create(
                self, node.store("epoch-change", group.name), stubborn, consensus.narrow()));
    var keeperProps =
        SnapshotKeeper.props(
            node.store("machine", group.name),
            first,
            new SnapshotKeeper.Listener(
                snapshot -> up.tell(new OrderedLog.Stored(snapshot)),
                cause -> up.tell(new Failed(cause))));
    keeper = Adapter.toTyped(Adapter.actorOf(context, keeperProps, "keeper"));
    context.watch(keeper);
    transfer =
        spawn(
            "transfer",
            SnapshotTransfer.Input.class,
            SnapshotTransfer.create(self, tuning, peers, stubborn::sendOnce, keeper));
    var neighbours =
        new OrderedLog.Neighbours(
            stubborn, consensus.narrow(), epochConsensus, transfer, group::answer, node.logRoom());
    log = spawn("log", Event.class, OrderedLog.create(self, tuning, awaitsDecide, neighbours));
    startReplica();
    group.attach(up);
  }

  @Override
  public Receive<Event> createReceive() {
    return newReceiveBuilder()
        .onMessage(Transmit.class, this::uponTransmit)
        .onMessage(Deliver.class, this::uponDeliver)
        .onMessage(LoggedLeaderDrivenConsensus.Input.class, input -> pass(consensus, input))
        .onMessage(Submit.class, submit -> pass(log, submit))
        .onMessage(Message.class, this::uponArrival)
        .onMessage(Indication.class, this::uponIndication)
        .onMessage(Notice.Configured.class, this::uponConfigured)
        .onMessage(Notice.class, notice -> pass(log, notice))
        .onMessage(OrderedLog.Stored.class, this::uponStored)
        .onMessage(Situation.class, this::uponSituation)
        .onMessage(Failed.class, failed -> fail(Restarter.describe(failed.cause())))
        .onSignal(Terminated.class, ended -> fail(Restarter.describe(ended)))
        .onSignal(PostStop.class, this::uponStop)
        .build();
  }

  private Behavior<Event> uponTransmit(Transmit transmit) {
    if (transmit.to().equals(self)) {
      return uponArrival(transmit.message());
    }
    if (mayPass(transmit.message())) {
      node.directory().send(transmit.to(), group.name, transmit.message());
    }
    return this;
  }

  private Behavior<Event> uponArrival(Message message) {
    return mayPass(message) ? pass(links, new Arrived(message)) : this;
  }

  private boolean mayPass(Message message) {
    return !(message instanceof Vote) || node.directory().view().cleared();
  }

  private Behavior<Event> uponDeliver(Deliver deliver) {
    Message message = deliver.message();
    if (message instanceof Progress progress) {
      group.gauges.reported(progress.sender(), progress.decided());
    }
    if (message instanceof LoggedEpochConsensus.Input input) {
      return pass(epochConsensus, input);
    }
    if (message instanceof LoggedEpochChange.Input input) {
      return pass(epochChange, input);
    }
    return message instanceof SnapshotTransfer.Input input
        ? pass(transfer, input)
        : pass(log, message);
  }

  private Behavior<Event> uponIndication(Indication indication) {
    log.tell(indication);
    if (indication instanceof Indication.Chosen chosen) {
      group.gauges.decided(chosen.slot());
    } else if (indication instanceof Indication.NewLeader news) {
      group.gauges.entered(news.epoch());
      group.client.leaderChanged();
    } else if (indication instanceof Indication.Recovered) {
      logRecovered = true;
      noteRecovery();
    }
    return this;
  }

  private Behavior<Event> uponStored(OrderedLog.Stored stored) {
    group.gauges.decided(stored.snapshot().slot());
    snapshotRecovered = true;
    noteRecovery();
    return pass(log, stored);
  }

  private void noteRecovery() {
    if (logRecovered && snapshotRecovered) {
      node.monitor().recovered(group.name);
    }
  }

  private Behavior<Event> uponConfigured(Notice.Configured notice) {
    configuration = notice.configuration();
    group.gauges.configured(configuration);
    return adapt();
  }

  private Behavior<Event> uponSituation(Situation latest) {
    situation = latest;
    startReplica();
    return adapt();
  }

  /** Each group follows the Ω of the configuration that its own log has reached. */
  private Behavior<Event> adapt() {
    if (situation == null || configuration == null) {
      return this;
    }
    ProcessId leader = situation.leaders().getOrDefault(configuration.number(), ProcessId.NOBODY);
    var latest = new Trust(configuration, leader);
    if (!latest.equals(trust)) {
      trust = latest;
      epochChange.tell(latest);
    }
    situation.configurations().stream()
        .skip(configuration.number() + 1L)
        .findFirst()
        .ifPresent(next -> log.tell(new OrderedLog.ChangeTo(next)));
    return this;
  }

  private void startReplica() {
    HostedMachine<?, ?, ?> machine = group.machine();
    if (machine != null && !hasReplica) {
      hasReplica = true;
      Environment environment = node.environment();
      var host =
          new ReplicaHost(
              group.name,
              self,
              node.calls(),
              group::answer,
              batch -> log.tell(new OrderedLog.Append(batch)),
              group.gauges);
      var dispatcher = DispatcherSelector.fromConfig(environment.dispatchers().machines());
      Behavior<Delivery> replica = Replica.create(machine, host, log.narrow(), keeper);
      log.tell(new OrderedLog.Attach(spawn("replica", Delivery.class, replica, dispatcher)));
      group.client.leaderChanged();
    }
  }

  private Behavior<Event> fail(String reason) {
    Restarter.report(node.monitor(), group.name, reason);
    return Behaviors.stopped();
  }

  private Behavior<Event> uponStop(PostStop stop) {
    group.detach(getContext().getSelf());
    return this;
  }

  private <T> Behavior<Event> pass(ActorRef<T> layer, T event) {
    layer.tell(event);
    return this;
  }

  private <T> ActorRef<T> spawn(String layer, Class<T> input, Behavior<T> behavior) {
    return spawn(layer, input, behavior, node.protocolDispatcher());
  }

  private <T> ActorRef<T> spawn(
      String layer, Class<T> input, Behavior<T> behavior, DispatcherSelector dispatcher) {
    Behavior<T> wrapped =
        node.environment().instrumentation().wrap(group.name, layer, input, behavior);
    ActorRef<T> actor = getContext().spawn(wrapped, layer, dispatcher);
    getContext().watch(actor);
    return actor;
  }
}
